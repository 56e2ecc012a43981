package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"starloom/cmd/starloom/cli"
	"starloom/executor/objects"
	"starloom/spec"
)

// bucket is on the test server. Starloom reaches it through a proxy that keeps count.
type bucket struct {
	*project
	url   string
	store *objects.Store
	// pages counts the listings, and fromTheStart the downloads that begin with a file's rows.
	pages, fromTheStart atomic.Int64
}

func newBucket(t *testing.T, p *project) *bucket {
	endpoint := os.Getenv("STARLOOM_TEST_S3")
	if endpoint == "" {
		t.Skip("see `make test-engines`")
	}
	name := "b" + strings.ToLower(rand.Text())
	settings, err := config.LoadDefaultConfig(context.Background())
	p.must(err)
	client := s3.NewFromConfig(settings, func(o *s3.Options) { o.BaseEndpoint, o.UsePathStyle = &endpoint, true })
	_, err = client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: &name})
	p.must(err)
	b := &bucket{project: p, url: "s3://" + name + "/"}
	b.store, err = objects.Open(context.Background(), spec.S3{Endpoint: endpoint})
	p.must(err)

	address, err := url.Parse(endpoint)
	p.must(err)
	forward := httputil.NewSingleHostReverseProxy(address)
	forward.ErrorHandler = func(response http.ResponseWriter, _ *http.Request, _ error) {
		response.WriteHeader(http.StatusBadGateway)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Query().Has("list-type") {
			b.pages.Add(1)
		} else if strings.HasSuffix(request.URL.Path, ".parquet") && strings.HasPrefix(request.Header.Get("Range"), "bytes=0-") {
			b.fromTheStart.Add(1)
		}
		forward.ServeHTTP(response, request)
	}))
	t.Cleanup(proxy.Close)
	if p.isRemote() {
		p.write("starloom.yaml", strings.Replace(p.read("starloom.yaml"), endpoint, proxy.URL, 1))
	} else {
		p.limit(fmt.Sprintf("s3: {endpoint: %q}", proxy.URL))
	}
	return b
}

// send moves a local folder to the bucket.
func (b *bucket) send(folder string) {
	b.must(b.store.PutFolder(context.Background(), b.url+folder+"/", b.path(folder)))
	b.must(os.RemoveAll(b.path(folder)))
}

func (b *bucket) keys(prefix string) (keys []string) {
	name, _ := objects.Split(b.url)
	b.must(b.store.List(context.Background(), name, prefix, "", func(o objects.Object) bool {
		keys = append(keys, strings.TrimPrefix(o.Key, prefix))
		return true
	}))
	return keys
}

func skipEmulator(t *testing.T, e testEngine) {
	if e.name == "snowflake_emulator" {
		t.Skip("the emulator cannot COPY from an external stage")
	}
}

func TestLateOrdersFromS3(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipEmulator(t, e)
		p := example(t, e, "late_orders")
		b := newBucket(t, p)
		model := strings.NewReplacer("path: landing/orders", "format: parquet\n    path: "+b.url+"orders", "path: ", "path: "+b.url,
			"      product: string", "      product: string\n      part: int", "    grain:", "    mirror: "+b.url+"late\n    grain:").Replace(p.read("model/orders.yaml"))
		p.write("model/orders.yaml", model)
		p.inMemory(fmt.Sprintf(`COPY (
			SELECT order_id, customer_id, product, amount::decimal(18,2) AS amount, ordered_at, 0 AS part, 'a b+c%%' AS odd FROM '%s'
			UNION ALL SELECT 'X' || i, 'C101', 'Pen', 1, '2026-05-30', i, 'x' FROM range(1, 1050) r (i)
			) TO '%s' (FORMAT parquet, PARTITION_BY (odd, part))`, p.path("landing/orders/2026-05-31.csv"), p.path("orders")))
		b.send("orders")
		b.send("landing/customers")

		p.apply()
		p.expect("select count(*), sum(amount), count(*) filter (is_late and city is null) from fact_order", "1054,194549.00,2")
		if downloads := b.fromTheStart.Load(); e.isRemote() == (downloads > 0) {
			t.Fatalf("%d Parquet files came through this machine", downloads)
		}
		if keys := b.keys("late/run=1/queue_state=pending/queued_on=2026-06-01/"); len(keys) == 0 {
			t.Fatalf("the mirror holds %v", b.keys("late/"))
		}

		b.must(b.store.PutFolder(context.Background(), b.url+"landing/customers/", p.path("later")))
		p.apply()
		p.expect("select order_id, city from fact_order where order_id like 'ORD%' and not is_late order by 1",
			"ORD-90001,Mumbai", "ORD-90002,Pune", "ORD-90003,Jaipur", "ORD-90004,Lucknow", "ORD-90005,Delhi")
		p.expect("select run, count(*) from deliveries where stamp like 'etag:%' group by 1 order by 1", "1,1051", "2,2")
		p.same("the mirror", b.keys("late/"), []string{"run=2/_SUCCESS"})
	})
}

func TestObjectsAreCheckedAndFiltered(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipEmulator(t, e)
		p := newProject(t, e, "")
		b := newBucket(t, p)
		p.model(fmt.Sprintf(`
sources:
  s: {path: %sin, format: parquet, partitions: {column: sold, last: 3d}, columns: {id: int, sold: date, amount: "decimal(6,2)", note: {type: string, optional: true}}}
facts: {fact_row: {source: s, grain: [id], columns: {sold: , amount: , note: }}}`, b.url))
		for i := range 1100 {
			p.write(fmt.Sprintf("in/sold=2020-01-01/%d.parquet", i), "not read")
		}
		p.parquet("in/sold=2026-05-31/a {1,2}*.parquet", "select 1::bigint as ID, 1.5::double as amount").write("in/sold=2026-05-31/_SUCCESS", "")
		p.parquet("in/sold=2026-06-01/b.parquet", "select 'x' as id").write("in/sold=2026-06-01/c.parquet", "PAR1 and no more")
		b.send("in")
		p.applyExits(cli.ExitFault).says("in/sold=2026-06-01/c.parquet")
		if pages := b.pages.Load(); pages > 2 {
			t.Fatalf("%d pages were listed", pages)
		}

		p.parquet("in/sold=2026-06-01/c.parquet", "select 3 as id, 0.125 as amount, 'c' as note")
		b.send("in")
		p.applyExits(cli.ExitFault).says("b.parquet: column id has type VARCHAR", "b.parquet: column amount is missing")
		p.parquet("in/sold=2026-06-01/b.parquet", "select 2 as id, 2 as amount")
		b.send("in")
		p.applyExits(cli.ExitFault).says(`c.parquet, row 1: column amount: "0.125"`)
		p.parquet("in/sold=2026-06-01/c.parquet", "select 3 as id, 0.120 as amount, 'c' as note")
		b.send("in")
		p.run("apply", "--now", "2026-06-03")
		p.expect("select id, sold, amount, note from fact_row order by 1", "1,2026-05-31,1.50,", "2,2026-06-01,2.00,", "3,2026-06-01,0.12,c")

		p.edit(b.url, "s3://no-such-bucket/").applyExits(cli.ExitFailure).says("listing s3://no-such-bucket/in")
	})
}

func TestMirrorInALocalFolder(t *testing.T) {
	t.Parallel()
	p := shop{fact: "mirror: late", lookup: "give_up_after: 2d"}.open(t, embedded()).write("late/notes/keep.txt", "")
	p.sales("a", "1=A@1").apply()
	p.sales("b", "2=B@1").apply()
	p.apply()
	p.apply("--now", "2026-06-03T12:00:00Z")
	p.expect("select run, sale, item, amount, queue_state, queued_on from 'late/*/*/*/*.parquet' order by sale", "3,1,A,10,given_up,2026-06-01", "3,2,B,10,pending,2026-06-02")
	if kept, _ := filepath.Glob(p.path("late/*")); len(kept) != 2 {
		t.Fatalf("the folder holds %v", kept)
	}
	p.edit("mirror: late", "mirror: sales/late").exits(cli.ExitFault, "validate").says("the mirror overlaps source sales")
}
