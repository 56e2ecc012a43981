package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"starloom/ddl"
)

const (
	webhookTryTimeout = 5 * time.Second
	webhookTimeout    = 20 * time.Second
	webhookRetries    = 2
	alertsPerMessage  = 10
)

// alertEntries leaves out an alert that a step already wrote along with its rows.
func (w *Warehouse) alertEntries(result *Result, options Options) []string {
	var statements []string
	for _, p := range result.Problems {
		if p.Severity != Notice {
			statements = append(statements, w.sql(`INSERT INTO %[1]s SELECT %[2]s, %[3]s, %[4]s, %[5]s, %[6]s, %[7]s
WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE run = %[2]s AND table_name = %[3]s AND message = %[5]s)`,
				ddl.Alerts, result.Run, p.Table, string(p.Severity), p.Message, options.Now, options.Webhook != ""))
		}
	}
	return statements
}

// sendAlerts posts the oldest first, and stops at the first that fails.
func (w *Warehouse) sendAlerts(ctx context.Context, webhook string) error {
	owed, err := w.Select(ctx, "SELECT run, table_name, severity, message FROM %s WHERE unsent ORDER BY run, table_name, message", ddl.Alerts)
	if err != nil {
		return err
	}
	// Slack reads these three as markup, which could mention a whole channel.
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	for alerts := range slices.Chunk(owed, alertsPerMessage) {
		lines := []string{fmt.Sprintf("Starloom: %s (%s)", w.Project.Name, w.Project.Target.Name)}
		var receipts []string
		for _, alert := range alerts {
			lines = append(lines, fmt.Sprintf("run %d, %s: %s: %s", alert.Int(0), alert.Text(2), alert.Text(1), alert.Text(3)))
			receipts = append(receipts, w.sql("UPDATE %s SET unsent = FALSE WHERE run = %s AND table_name = %s AND message = %s", ddl.Alerts, alert[0], alert[1], alert[3]))
		}
		if err := post(ctx, webhook, escape(strings.Join(lines, "\n"))); err != nil {
			return err
		}
		if err := w.atomically(ctx, w.Conn, receipts, nil); err != nil {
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
	}{Text: text})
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
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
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
