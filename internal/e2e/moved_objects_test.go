package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/spec"
)

// encryptedBucket answers listings and reads as S3 does under SSE-KMS, where each write gives a new ETag whatever the content.
type encryptedBucket struct {
	endpoint  string
	lock      sync.Mutex
	objects   map[string]storedObject
	writes    int
	downloads []string
}

type storedObject struct{ content, etag string }

func newEncryptedBucket(t *testing.T) *encryptedBucket {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
	} {
		t.Setenv(name, value)
	}
	b := &encryptedBucket{objects: map[string]storedObject{}}
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.endpoint = server.URL
	return b
}

func (b *encryptedBucket) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if request.URL.Query().Has("list-type") {
		fmt.Fprint(response, "<ListBucketResult>")
		for _, name := range slices.Sorted(maps.Keys(b.objects)) {
			fmt.Fprintf(response, "<Contents><Key>in/%s</Key><ETag>%s</ETag><Size>%d</Size></Contents>", name, b.objects[name].etag, len(b.objects[name].content))
		}
		fmt.Fprint(response, "</ListBucketResult>")
		return
	}
	name := strings.TrimPrefix(request.URL.Path, "/lake/in/")
	object := b.objects[name]
	if request.Method == http.MethodGet {
		b.downloads = append(b.downloads, name)
	} else {
		sum := sha256.Sum256([]byte(object.content))
		response.Header().Set("X-Amz-Checksum-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
	}
	response.Header().Set("ETag", object.etag)
	http.ServeContent(response, request, name, time.Time{}, strings.NewReader(object.content))
}

// put writes an object, and removes some others.
func (b *encryptedBucket) put(name, content string, removed ...string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.writes++
	b.objects[name] = storedObject{content, fmt.Sprintf(`"v%d"`, b.writes)}
	for _, other := range removed {
		delete(b.objects, other)
	}
}

// downloaded gives the objects that were read since it was last asked.
func (b *encryptedBucket) downloaded() (names []string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	names, b.downloads = slices.Sorted(slices.Values(b.downloads)), nil
	return names
}

func TestObjectsAreKnownByTheirContent(t *testing.T) {
	b, p := newEncryptedBucket(t), prices(t, embedded(), "", "").edit("path: in", "path: s3://lake/in")
	p.limit(fmt.Sprintf("batch_files: 1, s3: {endpoint: %q}", b.endpoint))
	const first, second, third = "sku,price\nA,1\nB,1\n", "sku,price\nA,2\n", "sku,price\nC,3\n"
	applyReads := func(want ...string) {
		t.Helper()
		p.apply()
		p.same("the downloads", b.downloaded(), want)
	}
	b.put("1.csv", first)
	b.put("2.csv", second)
	b.put("3.csv", third)
	applyReads("1.csv", "2.csv", "3.csv")
	applyReads()

	b.put("1.csv", first)
	applyReads("1.csv")
	b.put("1.csv.gz", gzipped(first), "1.csv")
	applyReads("1.csv.gz")
	b.objects["old/1.csv.gz"] = b.objects["1.csv.gz"]
	delete(b.objects, "1.csv.gz")
	applyReads()
	p.hasPrices("A,2", "B,1", "C,3")

	// The rotated object comes after the new one in the backlog.
	b.put("4.csv", third)
	b.put("3.csv", "sku,price\nD,4\n")
	applyReads("3.csv", "4.csv")
	p.standsAs("old/1.csv.gz", "2.csv", "4.csv", "3.csv")

	// Format 2 knew only the ETags.
	p.sql("update starloom_main.deliveries set fingerprint = stamp, stamp = '', content_size = null")
	b.put("5.csv", "sku,price\nE,5\n")
	p.unload("s3://lake/in/5.csv")
	p.same("what unload read", b.downloaded(), []string{"5.csv"})
	applyReads("2.csv", "3.csv", "4.csv", "old/1.csv.gz")
	applyReads()
	b.put("1.csv", first, "old/1.csv.gz")
	p.apply("--reload", "--yes")
	p.hasPrices("A,2", "B,1", "C,3", "D,4")
	p.standsAs("1.csv", "2.csv", "4.csv", "3.csv")
}

// Only a remote engine reads objects in place, so this test asks the scan itself.
func TestObjectsReadInPlaceAreKnownByTheirStoredChecksum(t *testing.T) {
	b := newEncryptedBucket(t)
	project, source := &spec.Project{Target: spec.Target{S3: spec.S3{Endpoint: b.endpoint}}}, &spec.Source{Path: "s3://lake/in", Format: spec.Parquet}
	scan := func(known ...ledger.Delivery) *landing.Batch {
		batch, err := landing.Scan(t.Context(), project, source, known, landing.Options{InPlace: true, Limit: landing.Limit{Files: 10, Bytes: 1000}})
		if read := b.downloaded(); err != nil || len(read) > 0 {
			t.Fatalf("the scan gave %v, and read %v", err, read)
		}
		return batch
	}
	b.put("a.parquet", "one")
	file := scan().Due[0]
	loaded := ledger.Delivery{Path: file.Path, Fingerprint: file.Fingerprint, Stamp: file.Stamp, Number: 1, State: ledger.Loaded}
	b.put("a.parquet", "one")
	if batch := scan(loaded); len(batch.Due) != 0 || len(batch.Sightings) != 1 {
		t.Errorf("encrypting it again made %v due, with the sightings %v", batch.Due, batch.Sightings)
	}
	b.put("a.parquet", "two")
	if due := scan(loaded).Due; len(due) != 1 || due[0].Replaces != 1 {
		t.Errorf("rewriting it made %v due", due)
	}
}
