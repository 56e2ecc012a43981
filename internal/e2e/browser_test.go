package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// browser is headless Chromium on a site's folder.
type browser struct {
	*project
	ctx context.Context
}

func (p *project) browse(t *testing.T) browser {
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not on the PATH")
	}
	p.must(err)
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.WindowSize(1400, 900), chromedp.WSURLReadTimeout(2 * time.Minute)}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	// The allocator makes a new profile, and leaves the sandbox on for all but root.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{p, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

func (b browser) open(page string) {
	b.t.Helper()
	b.do(chromedp.Navigate("file://" + b.path("site") + "/" + page))
}

// follow does something that leads to another page, and waits for that.
func (b browser) follow(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, step)
	b.must(err)
}

// sees requires the values of a JavaScript array, in which all(selector) lists elements.
func (b browser) sees(array string, want ...string) {
	b.t.Helper()
	// A page acts on an event some time after the step that caused it has returned.
	got := b.values(array)
	for deadline := time.Now().Add(20 * time.Second); !slices.Equal(got, want) && time.Now().Before(deadline); {
		got = b.values(array)
	}
	b.same(array, got, want)
}

func (b browser) values(array string) []string {
	b.t.Helper()
	values, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](`(async (all) => {
		await new Promise(requestAnimationFrame);
		return (`+array+`).map(String);
	})((selector) => [...document.querySelectorAll(selector)])`, chromedp.EvalAwaitPromise))
	b.must(err)
	return values
}

// shows requires the text of the visible elements that match.
func (b browser) shows(selector string, want ...string) {
	b.t.Helper()
	b.sees(fmt.Sprintf("all(%q).filter((e) => e.getBoundingClientRect().width).map((e) => e.textContent)", selector), want...)
}

func TestSiteInABrowser(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	p := publishing(t)
	p.run("docs")
	b := p.browse(t)
	b.checkEveryPage()
	b.checkSearch()
	b.checkLevels()
	b.checkPanAndZoom()
}

func (b browser) checkEveryPage() {
	files, _ := filepath.Glob(b.path("site/*.html"))
	exists, linkedFrom := map[string]bool{}, map[string]string{}
	for _, file := range files {
		page := filepath.Base(file)
		b.open(page)
		b.sees(`[document.title.endsWith(" · test"), all("img, b:not(.legend b), script:not([src])").length]`, "true", "0")
		// A script that failed would leave its buttons hidden.
		b.sees(`all(".zoom[hidden]")`)
		b.sees(`all(".box text").filter((e) => e.getBoundingClientRect().right > e.closest(".box").querySelector(".frame").getBoundingClientRect().right)`)
		exists[page] = true
		for _, id := range b.values(`all("[id], [data-level]").map((e) => e.id || e.dataset.level)`) {
			exists[page+"#"+id] = true
		}
		for _, link := range b.values(`[...all("[href], [src]").map((e) => e.getAttribute("href") ?? e.getAttribute("src")),
			...(typeof searchIndex === "undefined" ? [] : searchIndex.map((hit) => hit.link))]`) {
			if strings.HasPrefix(link, "#") {
				link = page + link
			}
			linkedFrom[link] = page
		}
	}
	for link, page := range linkedFrom {
		if _, err := os.Stat(b.path("site/" + link)); err != nil && !exists[link] {
			b.t.Fatalf("%s leads to %s, which is not there", page, link)
		}
	}
	for _, file := range files {
		if linkedFrom[filepath.Base(file)] == "" {
			b.t.Fatalf("nothing leads to %s", file)
		}
	}
	b.open("table-dim_customer.html")
	b.shows("main > p.text", markup)
	b.shows("#column-email .reference", "customers.email", "customer.email", "fact_order.buyer_email")
}

func (b browser) checkSearch() {
	const box, names = chromedp.CSS("input[type=search]"), "#results td:first-child"
	b.open("matrix.html")
	b.shows(".matrix a, .matrix .used", "dim_customer", "dim_store", "fact_order", "2", "●")
	b.follow(chromedp.SendKeys(box, "PII\r"))
	b.shows(names, "pii", "email", "email", "email", "buyer_email", "email")
	b.shows("#contents h2")
	b.do(chromedp.SendKeys(box, " fact_order"))
	b.shows(names, "buyer_email")
	b.follow(chromedp.Click(chromedp.CSS("#results a")))
	b.shows("h1, :target th", "fact_order transaction fact", "buyer_email")

	for query, want := range map[string][]string{
		"größe": {"größe"}, "analysts": {"analysts"}, "nowhere": nil, "order+line+price": {"price"}, "%3Cb%3Elab": {`The "R&D" <b>lab`},
	} {
		b.open("dictionary.html?q=" + query)
		b.shows(names, want...)
	}
	b.open("dictionary.html?q=onerror+dim_customer")
	b.shows("#results .text", markup)
	b.sees(`all("#results img")`)
}

// lines reads the visible diagram as: the parent's mark, the stroke, the child's mark, the verb.
const lines = `all("[data-level]:not([hidden]) .line").map((line) => {
	const marks = [...line.querySelectorAll(".mark")].map((mark) => mark.classList[1]), verb = line.textContent;
	const [parent, child] = verb.startsWith("‹") ? marks.reverse() : marks;
	return [parent, getComputedStyle(line.firstChild).strokeDasharray === "none" ? "--" : "..", child, verb.replace(/‹ | ›/, "")].join(" ");
}).sort()`

func (b browser) checkLevels() {
	b.open("diagrams.html")
	b.sees(lines, "one -- one_or_more lists", "one -- zero_or_one holds", "one .. zero_or_more is sold on", "one .. zero_or_more places",
		`zero_or_more .. zero_or_more <b>"tests"`, "zero_or_one .. zero_or_more refers")
	b.open("area-selling.html")
	b.shows(".name", "Order", "Order Line", "Product")
	b.do(chromedp.Click(chromedp.CSS(`.tabs [href="#conceptual"]`)))
	b.shows(".name, .column", "Order", "Product")
	b.sees(lines, "zero_or_more .. zero_or_more contains")
	b.follow(chromedp.Click(chromedp.CSS(`[data-level=conceptual] [href="entity-product.html"]`)))
	b.shows("h1", "Product entity")
}

func (b browser) checkPanAndZoom() {
	const canvas = `all("[data-level]:not([hidden]) .canvas")`
	const overflows = canvas + ".map((c) => c.scrollWidth > c.clientWidth)"
	zoom := func(action string) {
		b.do(chromedp.Click(chromedp.CSS("[data-level=physical] [data-zoom=" + action + "]")))
	}
	b.open("table-fact_order.html")
	b.sees(overflows, "false")
	zoom("in")
	zoom("in")
	b.sees(overflows, "true")
	before := b.values(canvas + ".map((c) => Math.round(c.scrollLeft) + 100)")
	b.do(chromedp.DragAndDropXY(700, 400, 600, 400))
	b.sees(canvas+".map((c) => Math.round(c.scrollLeft))", before...)
	zoom("fit")
	b.sees(overflows, "false")
}
