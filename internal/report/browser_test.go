package report

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/emucal/emucal/internal/testenv"
)

// browser fails the test on any request beyond the page itself, and on anything
// in the console.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.StartTimeout(time.Minute))
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	var (
		lock       sync.Mutex
		complaints []string
	)
	ctx, closeTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasSuffix(url, "/report.html") && !strings.HasPrefix(url, "data:") {
				complaints = append(complaints, "requested "+url)
			}
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Text)
		case *log.EventEntryAdded:
			complaints = append(complaints, e.Entry.Text)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		stopProcess()
		lock.Lock()
		defer lock.Unlock()
		if len(complaints) > 0 {
			t.Errorf("the browser complained: %q", complaints)
		}
	})
	return browser{t, ctx}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) open(r *Report) {
	path := filepath.Join(b.t.TempDir(), "report.html")
	if err := os.WriteFile(path, page(b.t, r), 0o600); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
}

func (b browser) expect(expression, want string) {
	b.t.Helper()
	if got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")); got != want || err != nil {
		b.t.Errorf("%s: %v\n got %.600s\nwant %.600s", expression, err, got, want)
	}
}

const (
	shownParts = `[...document.querySelectorAll('[data-part]:not([display=none])')]`
	// cutOff lists the text that reaches outside its figure.
	cutOff = `[...document.querySelectorAll('text')].filter(text => {
		const t = text.getBoundingClientRect(), f = text.ownerSVGElement.getBoundingClientRect();
		return t.width > 0 && (t.left < f.left - 2 || t.right > f.right + 2 || t.top < f.top - 2 || t.bottom > f.bottom + 2)
	}).map(text => text.closest('figure').id + ' ' + text.textContent)`
)

func TestPageInChromium(t *testing.T) {
	b := newBrowser(t)
	for _, d := range []int{1, 5, 17} {
		r := withAnalyses(synthetic(d, 6*d, 100))
		b.open(r)
		b.expect(`[...document.querySelectorAll('section')].map(s => s.id)`, "verdict,results,posterior,data,derived,emulator,design,waves,sampling,closure,sensitivity,provenance")
		b.expect(cutOff, "")
		// The script's layout of all parameters is the one that the figure came with.
		figure, _ := cornerFigure(r.posteriors, newVariables(r.posteriors))
		var places []string
		for _, part := range figure.Parts {
			places = append(places, fmt.Sprintf("translate(%.0f %.0f)", 10*part.At.X, 10*part.At.Y))
		}
		b.expect(shownParts+`.map(p => p.getAttribute('transform'))`, strings.Join(places, ","))
	}

	click := func(selector string) chromedp.Action[chromedp.Void] {
		return chromedp.Click(chromedp.CSS("#picker " + selector))
	}
	b.do(click("button[value=none]"), click("label:nth-of-type(3)"), click("label:nth-of-type(12)"))
	b.expect(shownParts+`.map(p => p.dataset.part)`, "cell 2 2,bottom 2,cell 11 2,cell 11 11,bottom 11,left 11,legend")
	b.expect(cutOff, "")
	// Saving gives a file with the subset alone. The download itself is held back.
	b.expect(`(() => {
		let name, text;
		window.Blob = class extends Blob { constructor(parts, options) { super(parts, options); text = parts[0] } };
		HTMLAnchorElement.prototype.click = function () { name = this.download };
		document.querySelector('#figure-corner .save').click();
		return [name, new DOMParser().parseFromString(text, 'image/svg+xml').querySelectorAll('[data-part]').length];
	})()`, "corner.svg,7")
	b.do(click("button[value=all]"))
	b.expect(shownParts+`.length`, fmt.Sprint(17*18/2+17+16+1))

	b.open(hostile())
	b.expect(`document.querySelector('h1').textContent`, hostileText+"Synthetic results")
	b.expect(`[document.title == 'run', document.scripts.length, document.images.length]`, "false,1,0")
}
