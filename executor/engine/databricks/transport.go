package databricks

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
)

// transport carries the driver's requests, and corrects two of its habits.
type transport struct {
	// isUnavailable is set if the last answer was 503, as it is while a warehouse starts.
	isUnavailable atomic.Bool
}

var errUnavailable = errors.New("the warehouse answered 503 Service Unavailable")

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.Contains(request.URL.Path, "/feature-flags/") {
		// The driver asks there whether to send telemetry, and sends none without an answer.
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody, Request: request}, nil
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	isUnavailable := err == nil && response.StatusCode == http.StatusServiceUnavailable
	if t.isUnavailable.Store(isUnavailable); !isUnavailable {
		return response, err
	}
	// After a 503 the driver sends any request again, though a write may have run. After an error it repeats all but statements.
	return nil, errors.Join(errUnavailable, response.Body.Close())
}
