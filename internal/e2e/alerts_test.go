package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"starloom/cmd/starloom/cli"
)

// webhook refuses a number of posts, and then keeps the text of each.
type webhook struct {
	mutex    sync.Mutex
	refusals int
	texts    []string
}

func (w *webhook) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var message struct{ Text string }
	if w.refusals--; w.refusals >= 0 || json.NewDecoder(request.Body).Decode(&message) != nil {
		response.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.texts = append(w.texts, message.Text)
}

func (w *webhook) received() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.texts
}

func TestUndeliveredAlertIsKept(t *testing.T) {
	t.Parallel()
	hook := &webhook{refusals: 4}
	server := httptest.NewServer(hook)
	defer server.Close()
	p := shop{}.open(t, embedded())
	p.env = []string{"STARLOOM_WEBHOOK_URL=" + server.URL + "/secret-token"}

	p.sales("a", "1=A@1").apply().says("alerts are kept for the next run", "503").omits("secret-token")
	p.links("1 ?")
	p.run("status").says("owed 1 alert")
	p.items("a", "red@1").apply().omits("alerts are kept")
	p.apply()
	p.same("the posts", hook.received(), []string{"Starloom: test (dev)\nrun 1, warning: fact_sale: late_pct is 100 (threshold: late_pct &gt; 5)"})

	server.Close()
	p.sales("b", "x=A@1").applyExits(cli.ExitFault).says("could not be reached").omits("secret-token")
}
