// Package objects reaches S3, and servers that speak its protocol.
package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"starloom/spec"
)

// AtOnce is how many requests run side by side.
const AtOnce = 16

// Store is a client.
type Store struct {
	client *s3.Client
	// regions holds the name of each bucket's, once it has been asked for.
	regions sync.Map
}

// Object is one version of an object.
type Object struct {
	Bucket, Key, ETag string
	Size              int64
}

// URL is the object's address.
func (o Object) URL() string { return "s3://" + o.Bucket + "/" + o.Key }

// Split cuts an s3:// address, which is not URL-encoded.
func Split(url string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	return bucket, key
}

func load(ctx context.Context, settings spec.S3) (aws.Config, error) {
	return config.LoadDefaultConfig(ctx, config.WithRegion(settings.Region), config.WithDefaultRegion("us-east-1"))
}

// Open takes credentials from wherever the AWS SDK looks for them.
func Open(ctx context.Context, settings spec.S3) (*Store, error) {
	shared, err := load(ctx, settings)
	if err != nil {
		return nil, err
	}
	return &Store{client: s3.NewFromConfig(shared, func(o *s3.Options) {
		if settings.Endpoint != "" {
			o.BaseEndpoint = &settings.Endpoint
		}
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = o.BaseEndpoint != nil, true
	})}, nil
}

// inRegionOf sends a request to its bucket's region, as the SDK does not follow S3's redirect from another.
// S3 names the region even when it refuses the question. If it names none, the request itself shows what is wrong.
func (s *Store) inRegionOf(ctx context.Context, bucket string) func(*s3.Options) {
	region, isKnown := s.regions.Load(bucket)
	if !isKnown {
		head, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}, func(o *s3.Options) { o.RetryMaxAttempts = 1 })
		region = ""
		if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok && refusal.Response != nil && refusal.Response.Response != nil {
			region = refusal.Response.Header.Get("X-Amz-Bucket-Region")
		} else if err == nil {
			region = aws.ToString(head.BucketRegion)
		}
		s.regions.Store(bucket, region)
	}
	return func(o *s3.Options) { o.Region = cmp.Or(region.(string), o.Region) }
}

// List visits the objects under a prefix in order, from after a key, until told to stop.
func (s *Store) List(ctx context.Context, bucket, prefix, after string, visit func(Object) bool) error {
	request := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix}
	if after != "" {
		request.StartAfter = &after
	}
	for pages := s3.NewListObjectsV2Paginator(s.client, request); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx, s.inRegionOf(ctx, bucket))
		if err != nil {
			return fmt.Errorf("listing s3://%s/%s: %w", bucket, prefix, err)
		}
		for _, entry := range page.Contents {
			if !visit(Object{bucket, aws.ToString(entry.Key), aws.ToString(entry.ETag), aws.ToInt64(entry.Size)}) {
				return nil
			}
		}
	}
	return nil
}

// Read gives a range of an object, and fails if it is no longer that version.
func (s *Store) Read(ctx context.Context, o Object, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return http.NoBody, nil
	}
	response, err := s.client.GetObject(ctx, &s3.GetObjectInput{
		Bucket: &o.Bucket, Key: &o.Key, IfMatch: &o.ETag, Range: new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)),
	}, s.inRegionOf(ctx, o.Bucket))
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// Copy writes what Read gives.
func (s *Store) Copy(ctx context.Context, to io.Writer, o Object, offset, length int64) error {
	content, err := s.Read(ctx, o, offset, length)
	if err == nil {
		defer content.Close()
		_, err = io.CopyN(to, content, length)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", o.URL(), err)
	}
	return nil
}

// Checksum gives what the server has stored as the checksum of a whole object, with its algorithm.
// It is empty if there is none that is long enough to tell objects apart.
func (s *Store) Checksum(ctx context.Context, o Object) (string, error) {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.Bucket, Key: &o.Key, IfMatch: &o.ETag, ChecksumMode: types.ChecksumModeEnabled},
		s.inRegionOf(ctx, o.Bucket))
	switch {
	case err != nil:
		return "", fmt.Errorf("reading %s: %w", o.URL(), err)
	case head.ChecksumCRC64NVME != nil:
		return "crc64nvme:" + *head.ChecksumCRC64NVME, nil
	case head.ChecksumSHA256 != nil:
		return "sha256:" + *head.ChecksumSHA256, nil
	}
	return "", nil
}

// IsCurrent reports whether an object is still the version that was listed.
func (s *Store) IsCurrent(ctx context.Context, o Object) (bool, error) {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &o.Bucket, Key: &o.Key}, s.inRegionOf(ctx, o.Bucket))
	if _, isMissing := errors.AsType[*types.NotFound](err); isMissing {
		return false, nil
	}
	return err == nil && aws.ToString(head.ETag) == o.ETag, err
}

// Put writes one object.
func (s *Store) Put(ctx context.Context, url string, content io.Reader) error {
	bucket, key := Split(url)
	if _, err := s.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &bucket, Key: &key, Body: content}, s.inRegionOf(ctx, bucket)); err != nil {
		return fmt.Errorf("writing %s: %w", url, err)
	}
	return nil
}

// PutFolder writes a local folder's files under an address that ends in a slash.
func (s *Store) PutFolder(ctx context.Context, url, folder string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(AtOnce)
	files := os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			group.Go(func() error {
				file, err := files.Open(name)
				if err != nil {
					return err
				}
				defer file.Close()
				return s.Put(ctx, url+name, file)
			})
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

// Remove deletes those objects under an address whose remaining key is chosen.
func (s *Store) Remove(ctx context.Context, url string, chosen func(rest string) bool) error {
	bucket, prefix := Split(url)
	var group errgroup.Group
	group.SetLimit(AtOnce)
	err := s.List(ctx, bucket, prefix, "", func(o Object) bool {
		if chosen(strings.TrimPrefix(o.Key, prefix)) {
			group.Go(func() error {
				_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &bucket, Key: &o.Key}, s.inRegionOf(ctx, bucket))
				return err
			})
		}
		return true
	})
	return errors.Join(err, group.Wait())
}
