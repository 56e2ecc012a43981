package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/fault"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hiveserver"
)

// standIn speaks Databricks' side of its driver's protocol, which extends Hive's.
type standIn struct {
	hive.TCLIService
	*httptest.Server
	// open gives the backend of a new session.
	open func() (engine.Conn, error)

	sessions, operations sync.Map
	// paths holds the path of every request.
	paths sync.Map
}

const standInToken = "any-password"

type operation struct {
	engine.Rows
	err       error
	isStaging bool
	done      chan struct{}
	cancel    context.CancelFunc
}

func newStandIn(open func() (engine.Conn, error)) *standIn {
	s := &standIn{open: open}
	s.Server = httptest.NewServer(s)
	return s
}

func (s *standIn) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	s.paths.Store(request.URL.Path, true)
	file := request.URL.Query().Get("file")
	var err error
	switch {
	case request.Method == http.MethodPut:
		content, _ := io.ReadAll(request.Body)
		err = cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644))
	case request.Method == http.MethodDelete:
		err = os.Remove(file)
	case request.Header.Get("Authorization") != "Bearer "+standInToken:
		response.WriteHeader(http.StatusUnauthorized)
	default:
		transport := thrift.NewStreamTransport(request.Body, response)
		out := &extending{TProtocol: thrift.NewTBinaryProtocolConf(transport, nil)}
		_, err = hive.NewTCLIServiceProcessor(s).Process(context.WithValue(request.Context(), s, out), thrift.NewTBinaryProtocolConf(transport, nil), out)
	}
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
	}
}

// extending writes one of Databricks' own fields at the start of a Hive response.
type extending struct {
	thrift.TProtocol
	extra func(context.Context, thrift.TProtocol) error
}

func (e *extending) WriteStructBegin(ctx context.Context, name string) error {
	if e.extra != nil && strings.HasSuffix(name, "Resp") {
		return e.extra(ctx, e.TProtocol)
	}
	return nil
}

func success() *hive.TStatus { return &hive.TStatus{StatusCode: hive.TStatusCode_SUCCESS_STATUS} }

func newHandle() *hive.THandleIdentifier {
	return &hive.THandleIdentifier{GUID: []byte(rand.Text()[:16]), Secret: []byte("-")}
}

func (s *standIn) OpenSession(context.Context, *hive.TOpenSessionReq) (*hive.TOpenSessionResp, error) {
	conn, err := s.open()
	handle := newHandle()
	s.sessions.Store(string(handle.GUID), conn)
	const withDirectResults = 0xA501
	return &hive.TOpenSessionResp{Status: success(), ServerProtocolVersion: withDirectResults, SessionHandle: &hive.TSessionHandle{SessionId: handle}}, err
}

func (s *standIn) CloseSession(context.Context, *hive.TCloseSessionReq) (*hive.TCloseSessionResp, error) {
	return &hive.TCloseSessionResp{Status: success()}, nil
}

var stagingCommand = regexp.MustCompile(`^(PUT|REMOVE) (?:'(.*)' INTO )?'(.*)'`)

func (s *standIn) ExecuteStatement(ctx context.Context, request *hive.TExecuteStatementReq) (*hive.TExecuteStatementResp, error) {
	conn, _ := s.sessions.Load(string(request.SessionHandle.SessionId.GUID))
	running, cancel := context.WithCancel(context.Background())
	o, handle := &operation{done: make(chan struct{}), cancel: cancel}, newHandle()
	s.operations.Store(string(handle.GUID), o)
	go func() {
		defer close(o.done)
		match := stagingCommand.FindStringSubmatch(request.Statement)
		if o.isStaging = match != nil; !o.isStaging {
			o.Rows, o.err = conn.(engine.Conn).Query(running, request.Statement)
			return
		}
		o.Rows = engine.Rows{Fields: make([]dialect.Field, 4), Rows: []engine.Row{{match[1], s.URL + "/files?file=" + match[3], "{}", match[2]}}}
	}()
	select {
	case <-o.done:
	case <-time.After(5 * time.Second):
	}
	const directResults = 1281
	ctx.Value(s).(*extending).extra = func(ctx context.Context, out thrift.TProtocol) error {
		inner := &extending{TProtocol: out}
		return cmp.Or(out.WriteFieldBegin(ctx, "", thrift.STRUCT, directResults), out.WriteFieldBegin(ctx, "", thrift.STRUCT, 1),
			o.status(inner).Write(ctx, inner), out.WriteFieldStop(ctx))
	}
	return &hive.TExecuteStatementResp{Status: success(), OperationHandle: &hive.TOperationHandle{OperationId: handle, HasResultSet: true}}, nil
}

func (o *operation) status(out *extending) *hive.TGetOperationStatusResp {
	status := &hive.TGetOperationStatusResp{Status: success(), OperationState: new(hive.TOperationState_RUNNING_STATE)}
	select {
	case <-o.done:
		if *status.OperationState = hive.TOperationState_FINISHED_STATE; o.err != nil {
			const displayMessage = 1281
			out.extra = func(ctx context.Context, out thrift.TProtocol) error {
				return cmp.Or(out.WriteFieldBegin(ctx, "", thrift.STRING, displayMessage), out.WriteString(ctx, o.err.Error()))
			}
			*status.OperationState = hive.TOperationState_ERROR_STATE
			status.SqlState = new(map[bool]string{true: "42000", false: "2D521"}[fault.Is(o.err)])
		}
	default:
	}
	return status
}

func (s *standIn) operation(handle *hive.TOperationHandle) *operation {
	o, _ := s.operations.Load(string(handle.OperationId.GUID))
	return o.(*operation)
}

func (s *standIn) GetOperationStatus(ctx context.Context, request *hive.TGetOperationStatusReq) (*hive.TGetOperationStatusResp, error) {
	return s.operation(request.OperationHandle).status(ctx.Value(s).(*extending)), nil
}

func (s *standIn) CancelOperation(_ context.Context, request *hive.TCancelOperationReq) (*hive.TCancelOperationResp, error) {
	s.operation(request.OperationHandle).cancel()
	return &hive.TCancelOperationResp{Status: success()}, nil
}

func (s *standIn) CloseOperation(context.Context, *hive.TCloseOperationReq) (*hive.TCloseOperationResp, error) {
	return &hive.TCloseOperationResp{Status: success()}, nil
}

func hiveType(stored string) hive.TTypeId {
	name, _, _ := strings.Cut(stored, "(")
	id, err := hive.TTypeIdFromString(cmp.Or(map[string]string{"INTEGER": "INT", "TIMESTAMPTZ": "TIMESTAMP", "VARCHAR": "STRING"}[name], name) + "_TYPE")
	if err != nil || name == "NULL" {
		return hive.TTypeId_STRING_TYPE
	}
	return id
}

func (s *standIn) GetResultSetMetadata(ctx context.Context, request *hive.TGetResultSetMetadataReq) (*hive.TGetResultSetMetadataResp, error) {
	o, schema := s.operation(request.OperationHandle), &hive.TTableSchema{}
	for _, field := range o.Fields {
		entry := &hive.TTypeEntry{PrimitiveEntry: &hive.TPrimitiveTypeEntry{Type: hiveType(field.Type)}}
		schema.Columns = append(schema.Columns, &hive.TColumnDesc{ColumnName: field.Name, TypeDesc: &hive.TTypeDesc{Types: []*hive.TTypeEntry{entry}}})
	}
	const isStagingOperation = 1287
	ctx.Value(s).(*extending).extra = func(ctx context.Context, out thrift.TProtocol) error {
		return cmp.Or(out.WriteFieldBegin(ctx, "", thrift.BOOL, isStagingOperation), out.WriteBool(ctx, o.isStaging))
	}
	return &hive.TGetResultSetMetadataResp{Status: success(), Schema: schema}, nil
}

func (s *standIn) FetchResults(_ context.Context, request *hive.TFetchResultsReq) (*hive.TFetchResultsResp, error) {
	o, results := s.operation(request.OperationHandle), &hive.TRowSet{}
	for i, field := range o.Fields {
		results.Columns = append(results.Columns, hiveColumn(o.Rows.Rows, i, hiveType(field.Type)))
	}
	return &hive.TFetchResultsResp{Status: success(), HasMoreRows: new(false), Results: results}, nil
}

func hiveColumn(rows []engine.Row, i int, kind hive.TTypeId) *hive.TColumn {
	nulls := make([]byte, len(rows)/8+1)
	flags, wholes, reals, texts := &hive.TBoolColumn{Nulls: nulls}, &hive.TI64Column{Nulls: nulls}, &hive.TDoubleColumn{Nulls: nulls}, &hive.TStringColumn{Nulls: nulls}
	for n, row := range rows {
		text := row.Text(i)
		if row[i] == nil {
			nulls[n/8] |= 1 << (n % 8)
		} else if layout, isTime := map[hive.TTypeId]string{hive.TTypeId_DATE_TYPE: time.DateOnly, hive.TTypeId_TIMESTAMP_TYPE: time.DateTime + ".999999"}[kind]; isTime {
			text = row.Time(i).Format(layout)
		}
		flags.Values, wholes.Values = append(flags.Values, row[i] == true), append(wholes.Values, row.Int(i))
		reals.Values, texts.Values = append(reals.Values, row.Float(i)), append(texts.Values, text)
	}
	return cmp.Or(map[hive.TTypeId]*hive.TColumn{
		hive.TTypeId_BOOLEAN_TYPE: {BoolVal: flags}, hive.TTypeId_INT_TYPE: {I64Val: wholes}, hive.TTypeId_BIGINT_TYPE: {I64Val: wholes}, hive.TTypeId_DOUBLE_TYPE: {DoubleVal: reals},
	}[kind], &hive.TColumn{StringVal: texts})
}

// answering is a backend made of a function.
type answering struct {
	engine.Conn
	answer func(ctx context.Context, sql string) (engine.Rows, error)
}

func (a answering) Query(ctx context.Context, sql string) (engine.Rows, error) {
	return a.answer(ctx, sql)
}

func (s *standIn) target(volume string) string {
	return fmt.Sprintf(`engine: databricks, host: %q, http_path: /sql/1.0/warehouses/test, token: "${env.STARLOOM_TEST_PASSWORD}", volume: %q`, s.URL, volume)
}
