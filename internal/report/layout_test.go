package report

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/pipeline/results"
)

// capture runs an action that gives a file, which `go test -artifacts` keeps for a look.
func (b browser) capture(name string, action chromedp.Action[[]byte]) (path string, content []byte) {
	b.t.Helper()
	path = filepath.Join(b.t.ArtifactDir(), name)
	content, err := chromedp.Run(b.ctx, action)
	if err = errors.Join(err, os.WriteFile(path, content, 0o600)); err != nil {
		b.t.Fatal(err)
	}
	return path, content
}

// wideTables returns a run with long names and a comparison of many results.
func wideTables() map[string]*Report {
	run := withAnalyses(synthetic(7, 30, 50))
	run.posteriors[0].parameters[1].Label = strings.Repeat("shear_viscosity", 6)
	run.checksums[0].SHA256 = strings.Repeat("0f", 32)
	compared := &Report{comparison: &results.Comparison{Result: &compare.Result{}}, posteriors: lists.Generate(6, func(i int) posterior {
		p := syntheticPosterior(3, 400, uint64(i+1))
		p.name = fmt.Sprint("studies/viscous_corrections_of_the_distribution/", i)
		return p
	})}
	return map[string]*Report{"run": run, "comparison": compared}
}

func TestPrintOnA4KeepsEveryNumber(t *testing.T) {
	b, pdftotext := newBrowser(t), testenv.Program(t, "pdftotext")
	for name, r := range wideTables() {
		b.open(r)
		path, _ := b.capture(name+".pdf", chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
		out, err := exec.CommandContext(t.Context(), pdftotext, "-raw", path, "-").Output()
		if err != nil {
			t.Fatal(err)
		}
		squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
		table, _, _ := strings.Cut(squeeze(string(out)), "Posteriordensities")
		for _, row := range r.resultsTable(newVariables(r.posteriors)).Rows {
			for _, cell := range row[1:] {
				if !breakable(cell) && !strings.Contains(table, squeeze(label.Text(cell))) {
					t.Errorf("%s: %s is not printed", name, cell)
				}
			}
		}
	}
}

func TestNothingLeavesANarrowScreen(t *testing.T) {
	b := newBrowser(t)
	for name, r := range wideTables() {
		b.open(r)
		for _, width := range []int64{1280, 900, 700, 390} {
			b.do(chromedp.EmulateViewport(width, 844))
			b.expect(`dispatchEvent(new Event('resize'))`, "true")
			b.expect(`[...document.querySelectorAll('main :is(td, th, dd, p, pre, svg, label)')].filter(e =>
				e.getBoundingClientRect().right > document.documentElement.clientWidth || e.tagName != 'svg' && e.scrollWidth > e.clientWidth + 1
			).map(e => innerWidth + ' ' + e.tagName + ' ' + e.textContent)`, "")
			b.expect(cutOff, "")
		}
		b.expect(`[...document.querySelectorAll('[data-cells] svg')].filter(svg => 10 * svg.getScreenCTM().a < 0.7).map(svg => svg.closest('figure').id)`, "")
		b.capture(name+".png", chromedp.FullScreenshot(100))
	}
}

func TestFiguresStayReadableUnderTheAutomaticDarkTheme(t *testing.T) {
	b := newBrowser(t)
	if _, err := chromedp.Call(b.ctx, emulation.SetAutoDarkModeOverride, emulation.SetAutoDarkModeOverrideParams{Enabled: new(true)}); err != nil {
		t.Fatal(err)
	}
	// With a light system theme, Chromium darkens even a page that asks to stay light.
	for _, system := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: system}}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		b.open(synthetic(2, 8, 20))
		b.capture(system+".png", chromedp.FullScreenshot(100))
		_, content := b.capture(system+"-text.png", chromedp.Screenshot(chromedp.CSS("#figure-corner [data-part=legend] text")))
		picture, err := png.Decode(bytes.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		grey := image.NewGray(picture.Bounds())
		draw.Draw(grey, grey.Rect, picture, image.Point{}, draw.Src)
		if darkest, lightest := slices.Min(grey.Pix), slices.Max(grey.Pix); lightest-darkest < 150 {
			t.Errorf("with a %s system theme, the text and what is behind it range from %d to %d", system, darkest, lightest)
		}
	}
}

func TestDataWithoutXInChromium(t *testing.T) {
	b := newBrowser(t)
	b.open(withoutX(synthetic(1, 50, 20), 40))
	b.expect(`[...document.querySelectorAll('#figure-predictions text')].filter(text => text.textContent.startsWith('yield')).length`, "50")
	b.expect(cutOff, "")
	b.capture("boxes.png", chromedp.Screenshot(chromedp.CSS("#figure-predictions svg")))
}
