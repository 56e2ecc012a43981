package e2e

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/internal/dialect"
)

// These tests hold the drivers against what the services are documented to do, and no test engine does.

// inFrontOf puts a handler between a project and its stand-in.
func (p *project) inFrontOf(t *testing.T, server *standIn, handle func(response http.ResponseWriter, body string, passOn func(http.ResponseWriter))) {
	front := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		handle(response, string(body), func(to http.ResponseWriter) { server.ServeHTTP(to, request) })
	}))
	t.Cleanup(front.Close)
	p.write("starloom.yaml", strings.Replace(p.read("starloom.yaml"), server.URL, front.URL, 1))
}

func TestAWriteThatMayHaveRunIsNotSentAgain(t *testing.T) {
	t.Parallel()
	var inserts atomic.Int64
	p, server := onStandIn(t, func(_ context.Context, sql string) error {
		if strings.HasPrefix(sql, "INSERT") {
			inserts.Add(1)
		}
		return nil
	})
	p.inFrontOf(t, server, func(response http.ResponseWriter, body string, passOn func(http.ResponseWriter)) {
		if !strings.Contains(body, "INSERT INTO") || inserts.Load() > 0 {
			passOn(response)
			return
		}
		passOn(httptest.NewRecorder())
		response.WriteHeader(http.StatusServiceUnavailable)
	})
	p.exits(cli.ExitFailure, "connect").says("503")
	p.same("the inserts, one for each schema", []string{fmt.Sprint(inserts.Load())}, []string{"2"})
}

func TestAStoppedWarehouseIsWaitedFor(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	p, server := onStandIn(t, func(context.Context, string) error { return nil })
	// The driver itself gives up after five tries.
	var requests atomic.Int64
	p.inFrontOf(t, server, func(response http.ResponseWriter, _ string, passOn func(http.ResponseWriter)) {
		if requests.Add(1) <= 5 {
			response.WriteHeader(http.StatusServiceUnavailable)
		} else {
			passOn(response)
		}
	})
	p.run("connect")
}

func TestAWorkspaceWithoutQueryTagsGetsNone(t *testing.T) {
	t.Parallel()
	var isTagged atomic.Bool
	var refusals atomic.Int64
	p, server := onStandIn(t, func(context.Context, string) error {
		if !isTagged.Load() {
			return nil
		}
		refusals.Add(1)
		return errors.New("[CONFIG_NOT_AVAILABLE] Configuration query_tags is not available.")
	})
	p.inFrontOf(t, server, func(response http.ResponseWriter, body string, passOn func(http.ResponseWriter)) {
		isTagged.Store(strings.Contains(body, "query_tags"))
		passOn(response)
	})
	p.run("connect")
	p.same("the refusals", []string{fmt.Sprint(refusals.Load())}, []string{"1"})
}

func listsMasks(sql string) bool {
	return strings.HasSuffix(sql, ".column_masks") || strings.HasSuffix(sql, ".row_filters")
}

// withMasks is DuckDB, behind the catalog of an engine that has masks.
type withMasks struct {
	engine.Driver
	catalog engine.Driver
	answer  func(ctx context.Context, sql string) (engine.Rows, error)
}

func (d withMasks) Masked(ctx context.Context, _ engine.Conn, requests []engine.TableRequest) ([]string, error) {
	return d.catalog.Masked(ctx, answering{answer: d.answer}, requests)
}

func TestAMaskedTableIsNotWritten(t *testing.T) {
	t.Parallel()
	fields := []dialect.Field{{Name: "table_schema"}, {Name: "table_name"}}
	for name, answer := range map[string]func(sql string) []engine.Row{
		"databricks": func(sql string) []engine.Row {
			return map[bool][]engine.Row{true: {{"main", "dim_item"}, {"other", "fact_sale"}}}[strings.HasSuffix(sql, ".column_masks")]
		},
		"snowflake": func(sql string) []engine.Row {
			if !strings.Contains(sql, "policy_references") {
				return []engine.Row{{"MAIN", "DIM_ITEM"}, {"MAIN", "NOT_OURS"}}
			}
			return map[bool][]engine.Row{true: {{"DIM_ITEM"}}}[strings.Contains(sql, `"MAIN"."DIM_ITEM"'`) && !strings.Contains(sql, "NOT_OURS")]
		},
	} {
		p := shop{}.open(t, embedded()).items("a", "red@1")
		masked := withMasks{p.targetDriver(), p.driverFor(name), func(_ context.Context, sql string) (engine.Rows, error) {
			return engine.Rows{Fields: fields, Rows: answer(sql)}, nil
		}}
		p.through(masked).applyExits(cli.ExitFailure).says("a mask or row filter is on dim_item, and", "sees_unmasked")
	}
}

func TestAnExemptRoleWritesAMaskedTable(t *testing.T) {
	onRemoteEngine(t, func(t *testing.T, e testEngine) {
		if e.name != "snowflake_emulator" {
			t.Skip("only the emulator pretends to have policies")
		}
		p := newProject(t, e, "sources: {s: {path: s, columns: {id: int}}}\nfacts: {fact_masked: {source: s, grain: [id]}}")
		p.apply()
		p.deliver("s/a.csv", "id", "1").applyExits(cli.ExitFailure).says("fact_masked", "sees_unmasked: true")
		p.write("starloom.yaml", strings.Replace(p.read("starloom.yaml"), "engine: snowflake,", "engine: snowflake, sees_unmasked: true,", 1)).apply()
		p.expect("select id from fact_masked", "1")
	})
}

func TestSparkGetsItsWholeTokenOverTLS(t *testing.T) {
	t.Parallel()
	service := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		sent, _ := metadata.FromIncomingContext(stream.Context())
		isRight := strings.Join(sent["authorization"], "") == "Bearer a;b/c=="
		return status.Errorf(codes.PermissionDenied, "reached by TLS, token %t, cluster %s", isRight, sent["x-cluster"])
	}))
	server := httptest.NewUnstartedServer(service)
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	p := shop{}.open(t, embedded())
	p.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p.env = []string{"SSL_CERT_FILE=" + p.path("ca.pem"), "TOKEN=a;b/c=="}
	address := fmt.Sprint("sc://127.0.0.1:", server.Listener.Addr().(*net.TCPAddr).Port)
	for settings, seen := range map[string]string{
		`", token: "${env.TOKEN}`:       "token true, cluster []",
		"/;use_ssl=true;x-cluster=id==": "token false, cluster [id==]",
	} {
		p.write("starloom.yaml", `name: test
targets: {dev: {engine: spark, remote: "`+address+settings+`"}}`).exits(cli.ExitFailure, "connect").says("reached by TLS, " + seen)
	}
}

func TestBucketsAndSecretsAreReachedInTheirOwnRegion(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		isSecret, signature := request.Header.Get("X-Amz-Target") != "", request.Header.Get("Authorization")
		switch {
		case isSecret && strings.Contains(signature, "/ap-south-1/"):
			fmt.Fprint(response, `{"SecretString": "`+standInToken+`"}`)
		case !isSecret && strings.Contains(signature, "/eu-west-1/"):
			fmt.Fprint(response, "<ListBucketResult></ListBucketResult>")
		default:
			response.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			response.WriteHeader(http.StatusMovedPermanently)
		}
	}))
	defer server.Close()
	p, _ := onStandIn(t, func(context.Context, string) error { return nil })
	p.model(`sources: {s: {path: "s3://lake/s", columns: {id: int}}}
facts: {fact_row: {source: s, grain: [id]}}`)
	p.write("starloom.yaml", strings.Replace(p.read("starloom.yaml"), "env.STARLOOM_TEST_PASSWORD", "secret.arn:aws:secretsmanager:ap-south-1:123456789012:secret:token", 1))
	p.env = []string{"AWS_ENDPOINT_URL=" + server.URL, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-east-1"}
	p.run("connect").says("ok      list s3://lake/s")
}
