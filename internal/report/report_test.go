package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/pipeline/results"
)

func page(t testing.TB, r *Report) []byte {
	t.Helper()
	html, err := r.HTML()
	if err != nil {
		t.Fatal(err)
	}
	return html
}

func files(t *testing.T, r *Report, e Export) map[string][]byte {
	t.Helper()
	all, err := r.Files(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string][]byte{}
	for _, f := range all {
		byName[f.Name] = f.Content
	}
	return byName
}

// texts returns the text elements of an SVG file, which must be well formed and
// hold nothing but shapes.
func texts(t *testing.T, svg []byte) (all []string) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "rect", "path", "text"}, token.Name.Local) {
				t.Fatalf("the figure has a %s element", token.Name.Local)
			}
		case xml.CharData:
			all = append(all, string(token))
		}
	}
}

func TestBytesDoNotDependOnTheCores(t *testing.T) {
	render := func(cores int) []any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		r, corner := withAnalyses(synthetic(3, 30, 50)), []string{"corner"}
		return []any{page(t, r), files(t, r, Export{Format: "pdf", Figures: corner}), files(t, r, Export{Format: "png", DPI: 40, Figures: corner})}
	}
	if !reflect.DeepEqual(render(1), render(4)) {
		t.Error("two renderings differ")
	}
}

func TestSizeIsBounded(t *testing.T) {
	manyDraws, flat := synthetic(17, 110, 500), synthetic(50, 10000, 5000)
	manyDraws.posteriors[0] = syntheticPosterior(17, 100000, 1)
	grouped := *flat
	flat.systems, flat.posteriors = []system{syntheticSystem(flat.posteriors[0].parameters, 10000, 10000, 20)}, nil
	flat.systems[0].Emulator, flat.systems[0].design = nil, nil
	for limit, r := range map[int]*Report{1e6: manyDraws, 3e6: &grouped, 2e5: flat} {
		if size := len(page(t, r)); size > limit {
			t.Errorf("%d bytes, more than %d", size, limit)
		}
	}
}

func TestCredentialsStayOffThePage(t *testing.T) {
	html := string(page(t, &Report{workflow: `seed: 1
umbridge: {url: "http://me:hunter2@localhost:4242/?access_token=hunter2&v=1", config: {apiKey: 'hunter2 x', level: 3}}
command: [model, --password, hunter2, "--token=hunter2", "{norm}"]
plugin:
  - --secret
  - hunter2
setup: ["export HUB_TOKEN=hunter2"]`}))
	if strings.Contains(html, "hunter2") {
		t.Error(html[strings.Index(html, "<pre>"):strings.Index(html, "</pre>")])
	}
	for _, kept := range []string{"seed: 1", "localhost:4242", "v=1", "level: 3", "{norm}"} {
		if !strings.Contains(html, kept) {
			t.Errorf("%q was hidden too", kept)
		}
	}
}

const hostileText = `</text></svg></pre><img src=x onerror="document.title='run'"><script>document.title='run'</script>\input{x}%&]]>`

// each calls visit on every value of type T that v holds, in unexported fields too.
func each[T any](v reflect.Value, visit func(*T)) {
	switch {
	case v.Type() == reflect.TypeFor[T]():
		visit((*T)(v.Addr().UnsafePointer()))
	case v.Kind() == reflect.Pointer && !v.IsNil():
		each(v.Elem(), visit)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			each(v.Field(i), visit)
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			each(v.Index(i), visit)
		}
	}
}

// hostile has the same text in every place that a user can write to.
func hostile() *Report {
	r := withAnalyses(synthetic(3, 8, 20))
	r.systems = append(r.systems, r.systems[0])
	r.comparison = &results.Comparison{Result: &compare.Result{Shifts: []compare.Shift{{}}}}
	each(reflect.ValueOf(r), func(s *string) { *s = hostileText + strings.TrimPrefix(*s, hostileText) })
	return r
}

func TestHostileTextStaysTextInFiles(t *testing.T) {
	for name, content := range files(t, hostile(), Export{Format: "svg"}) {
		switch {
		case strings.ContainsAny(name, `/<\`):
			t.Errorf("a file is named %q", name)
		case name != "results.tex":
			texts(t, content)
		case bytes.Contains(content, []byte(`\input`)) || !bytes.Contains(content, []byte(`\backslash input\{x\}\%\&`)):
			t.Errorf("results.tex:\n%s", content)
		}
	}
}

func TestCornerShowsTheChosenParameters(t *testing.T) {
	r := synthetic(5, 8, 20)
	all := files(t, r, Export{Format: "SVG", Parameters: []string{"eta_over_s_high_T_slope_2", "eta_over_s_high_T_slope_0"}, Figures: []string{"corner"}})
	shown := texts(t, all["corner.svg"])
	// Labels, the estimate of N, a tick of N and one of the logarithmic axis.
	for _, want := range []string{"σ", "k", "N", "14.70", "+0.51", "15.0", "0.1"} {
		if !slices.Contains(shown, want) {
			t.Errorf("%q is not among %q", want, shown)
		}
	}
	if len(all) != 2 || slices.Contains(shown, "w [fm]") {
		t.Errorf("%d files, with %q", len(all), shown)
	}
	if want := `$\mathrm{N}$ & $14.70^{+0.51}_{-0.51}$ & $14.70\pm 0.31$ \\`; !bytes.Contains(all["results.tex"], []byte(want)) {
		t.Errorf("results.tex:\n%s", all["results.tex"])
	}
	for _, e := range []Export{{Format: "gif"}, {Format: "png", DPI: 0}, {Format: "svg", Parameters: []string{"x"}}, {Format: "svg", Figures: []string{"x"}}} {
		if _, err := r.Files(t.Context(), e); !fault.IsInput(err) {
			t.Errorf("%+v gave %v", e, err)
		}
	}
}

func TestOverlayMatchesParametersByName(t *testing.T) {
	a, b := syntheticPosterior(2, 400, 1), syntheticPosterior(3, 400, 2)
	b.parameters[0].Name = "own"
	variables := newVariables([]posterior{a, b})
	got := lists.Map(variables, func(v *variable) []bool { return lists.Map(v.layers, func(l *layer) bool { return l != nil }) })
	if want := "[[true false] [true true] [false true] [false true]]"; fmt.Sprint(got) != want {
		t.Errorf("layers %v, want %s", got, want)
	}
	shown := texts(t, files(t, &Report{posteriors: []posterior{a, b}}, Export{Format: "svg"})["corner.svg"])
	if !slices.Contains(shown, "model_1") || !slices.Contains(shown, "model_2") {
		t.Errorf("the legend is not among %q", shown)
	}
}

// A parameter that the data leave alone must have its posterior drawn on its prior.
func TestPriorIsOnThePosteriorsScale(t *testing.T) {
	src := rand.New(rand.NewPCG(1, 2))
	draw := func() float64 { return math.Pow(100, src.Float64()) }
	for _, p := range []parameter{
		{priorDensity: func(v float64) float64 { return 1 / (v * math.Log(100)) }},
		{priorDraws: lists.Generate(20000, func(int) float64 { return draw() })},
	} {
		p.bounds = chart.Axis{Low: 1, High: 100, Log: true}
		v := newVariables([]posterior{{parameters: []parameter{p}, Result: &sampler.Result{Draws: randomMatrix(5000, 1, draw)}}})[0]
		posterior := v.layers[0].sample.Curve(curveNodes)
		for i, prior := range v.prior(v.nodes()) {
			if math.Abs(prior-1) > 0.1 || math.Abs(posterior[i]-1) > 0.15 {
				t.Fatalf("node %d: prior %v, posterior %v", i, prior, posterior[i])
			}
		}
	}
}

// Walkers that each follow x' = φx + noise have the autocorrelation φ^lag.
func TestAutocorrelationFollowsEachWalker(t *testing.T) {
	const walkers, phi = 3, 0.7
	src := rand.New(rand.NewPCG(5, 5))
	draws := randomMatrix(30000, 1, src.NormFloat64)
	for i := walkers; i < 30000; i++ {
		draws.Set(i, 0, draws.At(i, 0)+phi*draws.At(i-walkers, 0))
	}
	p := posterior{parameters: []parameter{{bounds: chart.Axis{Low: math.Inf(-1), High: math.Inf(1)}}}, Result: &sampler.Result{Draws: draws, Chains: 2, Walkers: walkers}}
	c := newChains(p, newVariables([]posterior{p}))
	for lag, got := range c.autocorrelation(c.variables[0], 1, []int{0, 1, 2, 3}) {
		if want := math.Pow(phi, float64(lag)); math.Abs(got-want) > 0.07 {
			t.Errorf("lag %d: %.3f, want %.3f", lag, got, want)
		}
	}
}

func TestScoresFollowTheOrderOfTheData(t *testing.T) {
	s := synthetic(1, 3, 20).systems[0]
	for i := range 3 {
		s.Fit.Observables[i].Name, s.validation.Observables[i].Name = "cab"[i:i+1], "abc"[i:i+1]
	}
	if shown := strings.Join(texts(t, scoresFigure(s).SVG()), " "); !strings.Contains(shown, " c a b ") {
		t.Errorf("the figure reads %q", shown)
	}
}

func TestChanceIsTheBinomialRange(t *testing.T) {
	if low, high := chance(100, 0.5); low != 0.4 || high != 0.6 {
		t.Errorf("100 coins give %v to %v", low, high)
	}
}

// Results that have gone wrong need their report most.
func TestBrokenResultsAreStillDrawn(t *testing.T) {
	for _, value := range []float64{0, 1e300, math.NaN(), math.Inf(1)} {
		r := withAnalyses(synthetic(3, 30, 20))
		s, p := &r.systems[0], r.posteriors[0]
		p.Draws = mat.DenseCopyOf(p.Draws.Slice(0, 8, 0, 3))
		for _, part := range []any{p.Draws, &p.parameters[0].Summary, s.Fit, &s.validation, s.Emulator, &r.Curves[0].Posterior, r.Sobol} {
			each(reflect.ValueOf(part), func(v *float64) { *v = value })
		}
		for name, content := range files(t, r, Export{Format: "svg"}) {
			if name != "results.tex" && len(texts(t, content)) < 3 {
				t.Errorf("with %v, %s is empty", value, name)
			}
		}
	}
}

// BenchmarkPage has the sizes of the JETSCAPE soft-sector analysis.
func BenchmarkPage(b *testing.B) {
	r := synthetic(17, 110, 500)
	b.ReportAllocs()
	for b.Loop() {
		b.ReportMetric(float64(len(page(b, r))), "bytes")
	}
}

func TestPlainTablesAreSetLikeThePage(t *testing.T) {
	r := &Report{posteriors: []posterior{{parameters: []parameter{{Summary: calibrate.Summary{Name: "kappa2", Label: "κ_2"}}}}}}
	got := r.tableBlock(Table{Rows: [][]string{{"kappa2", "[-0.5, 1e-3]", "wide-prior"}}}).Table.Rows[0]
	if want := []string{"κ_2", "[−0.5, 1e−3]", "wide-prior"}; !slices.Equal(got, want) {
		t.Errorf("the row is %q, want %q", got, want)
	}
}

func TestFileNamesMatchAllThatIsSaved(t *testing.T) {
	r := withAnalyses(synthetic(7, 30, 20))
	r.Closure.Suites = slices.Repeat(r.Closure.Suites, 2)
	names := []string{ComparisonPage, MixtureTable}
	for _, systems := range [][]string{{""}, {"pb-pb.5", "Au+Au 200"}} {
		one := r.systems[0]
		r.systems = lists.Map(systems, func(name string) system { one.Name = name; return one })
		for _, b := range figuresOf(r.sections(newVariables(r.posteriors))) {
			names = append(names, lists.Map(Formats, func(format string) string { return b.Name + "." + format })...)
		}
	}
	for name := range files(t, r, Export{Format: "svg", Figures: []string{"curves"}}) {
		names = append(names, name)
	}
	for _, name := range names {
		if !FileNames.MatchString(name) || FileNames.MatchString("my-"+name) {
			t.Errorf("%s is not told from a user's file", name)
		}
	}
	// The source names every kind, so that a new one cannot escape this test.
	sources, _ := filepath.Glob("*.go")
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range regexp.MustCompile(`s\.figure\("([a-z-]+)"`).FindAllSubmatch(source, -1) {
			if !FileNames.MatchString(string(kind[1]) + ".svg") {
				t.Errorf("a saved figure %s would outlive its results", kind[1])
			}
		}
	}
}

func TestDataWithoutXAreAllNamed(t *testing.T) {
	for _, c := range [][2]int{{2, 2}, {24, 24}, {25, 25}, {110, 110}, {120, 20}} {
		r := withoutX(synthetic(1, c[0], 20), c[1])
		shown := texts(t, files(t, r, Export{Format: "svg", Figures: []string{"predictions"}})["predictions.svg"])
		for _, o := range r.systems[0].Fit.Observables {
			if !slices.Contains(shown, o.Name) {
				t.Fatalf("of %d observables in groups of %d, %s has no name", c[0], c[1], o.Name)
			}
		}
	}
}

func TestLongNamesStayDistinctInEveryFigure(t *testing.T) {
	long := func(i int) string {
		return fmt.Sprint(strings.Repeat("transverse", 4), 7000+i, strings.Repeat("momentum", 5))
	}
	r := synthetic(7, 32, 20)
	for i := range 7 {
		r.posteriors[0].parameters[i].Label, r.systems[0].declared.Parameters[i].Label, r.Parameters[i].Label = long(i), long(i), long(i)
	}
	for i := range 32 {
		r.systems[0].Fit.Observables[i].Group, r.systems[0].validation.Observables[i].Name = long(i/4), long(i)
	}
	overlay := &Report{posteriors: lists.Generate(3, func(i int) posterior {
		p := syntheticPosterior(1, 400, 1)
		p.name = long(i)
		return p
	})}
	all := files(t, withAnalyses(r), Export{Format: "svg"})
	all["legend"] = files(t, overlay, Export{Format: "svg"})["corner.svg"]
	for want, names := range map[int][]string{
		3: {"legend"}, 4: {"emulator-observables.svg"}, 8: {"predictions.svg"},
		7: {"corner.svg", "marginals.svg", "traces.svg", "design.svg", "closure-ranks.svg", "waves-parameters.svg", "information.svg"},
	} {
		for _, name := range names {
			shortened := lists.Distinct(slices.DeleteFunc(texts(t, all[name]), func(text string) bool { return !strings.Contains(text, "…") }))
			if len(shortened) < want {
				t.Errorf("%s has %d names, shown as %q", name, want, shortened)
			}
		}
	}
}

func TestTitleAndFindingsAreTypeset(t *testing.T) {
	for title, want := range map[string]string{
		`Pb-Pb at $\sqrt{s_{\rm NN}}$`: "<h1>Pb-Pb at √<i>s</i><sub>NN</sub></h1>",
		`\eta/s`:                       "<title>η/s ·",
		"run_2, for $5":                "<h1>run_2, for $5</h1>",
	} {
		html := string(page(t, &Report{title: title, Summary: results.Summary{Findings: []calibrate.Finding{{Message: "Set `a: <b>`.", Advice: "Or `c`, or `"}}}}))
		for _, want := range []string{want, "Set <code>a: &lt;b&gt;</code>.", "Or <code>c</code>, or `"} {
			if !strings.Contains(html, want) {
				t.Errorf("the page lacks %q", want)
			}
		}
	}
}
