package spark

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json/v2"
	"errors"
	"maps"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/spark-connect-go/spark/client/channel"
	"golang.org/x/oauth2"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/credentials/oauth"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"
)

// sessionChannel adds two calls that the client lacks: one interrupts a statement, and one ends the session.
// Without them Spark goes on with a statement whose caller has gone, and keeps an idle session for an hour.
type sessionChannel struct {
	*channel.BaseBuilder
	token   string
	usesTLS bool
	conn    *grpc.ClientConn
	session atomic.Pointer[string]
}

// newChannel reads an address's settings itself. The client drops any whose value has an equals sign, as tokens often do, and ignores use_ssl.
func newChannel(address, token string) (*sessionChannel, error) {
	server, settings, _ := strings.Cut(address, "/;")
	ch, passedOn, headers := &sessionChannel{token: token}, "", map[string]string{}
	for setting := range strings.SplitSeq(settings, ";") {
		name, written, _ := strings.Cut(setting, "=")
		value, err := url.PathUnescape(written)
		switch name {
		case "":
		case "token":
			ch.token = cmp.Or(token, value)
		case "use_ssl":
			ch.usesTLS, err = strconv.ParseBool(value)
		case "user_id", "session_id", "user_agent":
			passedOn += ";" + setting
		default:
			headers[name] = value
		}
		if err != nil {
			return nil, err
		}
	}
	builder, err := channel.NewBuilder(strings.TrimRight(server, "/") + "/;" + passedOn)
	if err != nil {
		return nil, err
	}
	maps.Copy(builder.Headers(), headers)
	ch.BaseBuilder, ch.usesTLS = builder, ch.usesTLS || ch.token != ""
	return ch, nil
}

// identifiedRequest is the part of the client's own request that identifies it.
type identifiedRequest interface {
	GetSessionId() string
	GetOperationId() string
}

type operationKey struct{}

// watchedStream notes the identifiers of what it sends, which the client does not reveal.
type watchedStream struct {
	grpc.ClientStream
	channel   *sessionChannel
	operation *string
}

func (s watchedStream) SendMsg(message any) error {
	if request, ok := message.(identifiedRequest); ok && s.operation != nil {
		s.channel.session.Store(new(request.GetSessionId()))
		*s.operation = request.GetOperationId()
	}
	return s.ClientStream.SendMsg(message)
}

func (ch *sessionChannel) Build(context.Context) (_ *grpc.ClientConn, err error) {
	// Spark's own limit on a message; gRPC's is 4 MiB.
	const largestMessage = 128 << 20
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestMessage)),
		grpc.WithStreamInterceptor(func(ctx context.Context, d *grpc.StreamDesc, c *grpc.ClientConn, method string, open grpc.Streamer, o ...grpc.CallOption) (grpc.ClientStream, error) {
			stream, err := open(ctx, d, c, method, o...)
			operation, _ := ctx.Value(operationKey{}).(*string)
			return watchedStream{stream, ch, operation}, err
		}),
	}
	if ch.usesTLS {
		options = append(options, grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{})))
	}
	if ch.token != "" {
		options = append(options, grpc.WithPerRPCCredentials(oauth.TokenSource{TokenSource: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: ch.token})}))
	}
	ch.conn, err = grpc.NewClient(net.JoinHostPort(ch.Host(), strconv.Itoa(ch.Port())), options...)
	return ch.conn, err
}

// watch gives a context for a statement, and a function that interrupts the statement if it was cancelled.
func (ch *sessionChannel) watch(ctx context.Context) (context.Context, func()) {
	operation := new("")
	return context.WithValue(ctx, operationKey{}, operation), func() {
		if ctx.Err() != nil && *operation != "" {
			// If this fails, so will the release of the session, which is reported.
			_ = ch.call("Interrupt", request{InterruptType: "INTERRUPT_TYPE_OPERATION_ID", Operation: *operation})
		}
	}
}

func (ch *sessionChannel) close() (err error) {
	if ch.session.Load() != nil {
		err = ch.call("ReleaseSession", request{})
	}
	return errors.Join(err, ch.conn.Close())
}

type request struct {
	Session string `json:"session_id"`
	User    struct {
		ID string `json:"user_id"`
	} `json:"user_context"`
	InterruptType string `json:"interrupt_type,omitempty"`
	Operation     string `json:"operation_id,omitempty"`
}

// call builds its message from JSON, as the client keeps the generated types to itself.
func (ch *sessionChannel) call(method string, r request) error {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + method + "Request"))
	if err != nil {
		return err
	}
	r.Session, r.User.ID = *ch.session.Load(), ch.User()
	message := kind.New().Interface()
	text, err := json.Marshal(r)
	if err := errors.Join(err, protojson.Unmarshal(text, message)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(context.Background(), metadata.New(ch.Headers())), 30*time.Second)
	defer cancel()
	return ch.conn.Invoke(ctx, "/spark.connect.SparkConnectService/"+method, message, &emptypb.Empty{})
}
