package executor

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	webhookTryTimeout = 5 * time.Second
	webhookTimeout    = 20 * time.Second
	webhookRetries    = 2
	alertsPerMessage  = 10
)

// sendAlerts posts the oldest first, and stops at the first that fails.
func (w *Warehouse) sendAlerts(ctx context.Context, webhook string) error {
	unsent, err := w.Ledgers().UnsentAlerts(ctx)
	if err != nil {
		return err
	}
	// Slack reads these three as markup, which could mention a whole channel.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	for alerts := range slices.Chunk(unsent, alertsPerMessage) {
		lines := []string{fmt.Sprintf("Starloom: %s (%s)", w.Project.Name, w.Project.Target.Name)}
		for _, alert := range alerts {
			lines = append(lines, fmt.Sprintf("run %d, %s: %s: %s", alert.Run, alert.Severity, alert.Table, alert.Message))
		}
		if err := post(ctx, webhook, escape(strings.Join(lines, "\n"))); err != nil {
			return err
		}
		if err := w.Ledgers().MarkSent(ctx, alerts); err != nil {
			return err
		}
	}
	return nil
}

// post never puts the URL in an error: the URL is the credential.
func post(ctx context.Context, webhook, text string) error {
	ctx, cancel := context.WithTimeout(ctx, webhookTimeout)
	defer cancel()
	body, err := json.Marshal(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: text}, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	if err != nil {
		return err
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, webhook, body)
	if err != nil {
		return errors.New("the webhook's address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	client := retryablehttp.NewClient()
	client.Logger, client.ErrorHandler = nil, retryablehttp.PassthroughErrorHandler
	client.RetryMax, client.RetryWaitMin, client.HTTPClient.Timeout = webhookRetries, 200*time.Millisecond, webhookTryTimeout
	// Following a redirect would turn the POST into a GET, and count as delivery.
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("the webhook could not be reached: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
