package workflows_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/internal/testenv"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
	"github.com/emucal/emucal/plugins/builtin"
	"github.com/emucal/emucal/workflows"
)

func Example() {
	fmt.Println(workflows.Names())
	// Output: [heat-pulse heavy-ion linear ngspice pythia starter]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// example copies an example into a new folder.
func example(t *testing.T, name string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new folder")
	_, err := workflows.Write(name, dir)
	check(t, err)
	return dir
}

// run runs a workflow, which must not fail its checks.
func run(t *testing.T, path string) *pipeline.Summary {
	t.Helper()
	w, err := workflow.Load(path)
	check(t, err)
	results, err := pipeline.Run(t.Context(), w, pipeline.Options{})
	check(t, err)
	summary, err := results.Summary()
	check(t, err)
	if summary.Verdict == calibrate.Fail {
		t.Errorf("the verdict is fail: %q", summary.Warnings)
	}
	return summary
}

// recovers checks that each parameter is found within three standard deviations
// of its true value, and to the given fraction of it.
func recovers(t *testing.T, summary *pipeline.Summary, precision float64, truth ...float64) {
	t.Helper()
	for i, want := range truth {
		p := summary.Parameters[i]
		t.Logf("%s = %.4g ± %.2g, truly %v", p.Name, p.Mean, p.SD, want)
		if math.Abs(p.Mean-want) > 3*p.SD || p.SD > precision*want {
			t.Errorf("%s is not recovered", p.Name)
		}
	}
}

func TestEveryExampleIsCopiedWholeAndLoads(t *testing.T) {
	for _, name := range workflows.Names() {
		dir := example(t, name)
		entries, err := os.ReadDir(name)
		check(t, err)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); filepath.Ext(path) == ".yaml" {
				_, err = workflow.Load(path)
			} else if !entry.IsDir() {
				_, err = os.Stat(path)
			}
			check(t, err)
		}
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "emucal.yaml"), []byte("mine"), 0o644))
	for _, name := range []string{workflows.Starter, "no-such-example"} {
		if _, err := workflows.Write(name, dir); !fault.IsInput(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder now has %v", entries)
	}
}

func TestStarterPasses(t *testing.T) {
	summary := run(t, example(t, workflows.Starter))
	recovers(t, summary, 0.05, 10, 0.5)
	if summary.Verdict != calibrate.Pass {
		t.Errorf("warnings: %q", summary.Warnings)
	}
}

// With a perfect emulator the posteriors are normal: 0.12 ± 0.04 from the data
// alone, and 0.144 ± 0.025 with the prior. Twenty noisy runs fix the line to about
// 0.01 in theta at best, and may widen the posterior but never narrow it.
func TestLinear(t *testing.T) {
	dir := example(t, "linear")
	for file, want := range map[string][2]float64{"emucal.yaml": {0.12, 0.04}, "normal-prior.yaml": {0.144, 0.025}} {
		theta := run(t, filepath.Join(dir, file)).Parameters[0]
		if math.Abs(theta.Mean-want[0]) > 0.025 || theta.SD < 0.9*want[1] || theta.SD > 1.2*want[1] {
			t.Errorf("%s: theta = %.3f ± %.3f, want about %v", file, theta.Mean, theta.SD, want)
		}
	}
}

func TestHeavyIonDataAreWhatTheModelComputes(t *testing.T) {
	data, err := table.ReadMeasurements("heavy-ion/data.csv")
	check(t, err)
	if model, _ := builtin.Lookup("heavy-ion"); !slices.Equal(data.Observables, model.Observables) {
		t.Errorf("data %v\nmodel %v", data.Observables, model.Observables)
	}
}

// slow skips a test that takes a minute or more, unless EMUCAL_TEST names it.
func slow(t *testing.T, name string) {
	t.Helper()
	if !slices.Contains(strings.Split(os.Getenv("EMUCAL_TEST"), ","), name) {
		t.Skipf("set EMUCAL_TEST=%s to run this", name)
	}
}

func TestHeavyIon(t *testing.T) {
	slow(t, "heavy-ion")
	if p := run(t, example(t, "heavy-ion")).Parameters[1]; math.Abs(p.Median) > 0.3 || p.SD > 0.2 {
		t.Errorf("%s = %.2f ± %.2f, where full analyses find about 0", p.Name, p.Median, p.SD)
	}
}

func TestNgspice(t *testing.T) {
	testenv.Program(t, "ngspice")
	recovers(t, run(t, example(t, "ngspice")), 0.1, 47, 4.7e-6, 1000)
}

func TestPythia(t *testing.T) {
	slow(t, "pythia")
	testenv.Python(t, "pythia8")
	recovers(t, run(t, example(t, "pythia")), 0.15, 0.1365, 0.68, 0.217)
}

// The page in the docs gives the lines to add to the workflow. The published
// value is 2.46, with the 90% interval [2.06, 3.32] (arXiv:2102.11337).
func TestQhatFromNativeTablesAsDocumented(t *testing.T) {
	dir := t.TempDir()
	notes, err := workflows.FromFolder(testenv.Shared(t, "data/jetscape-qhat-lbt/native"), dir)
	check(t, err)
	if len(notes) != 2 {
		t.Errorf("want notes on the ranges and the correlations, got %q", notes)
	}
	page, err := os.ReadFile("../docs/jetscape.md")
	check(t, err)
	path := filepath.Join(dir, "emucal.yaml")
	written, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, append(written, regexp.MustCompile("(?m)^derived:[^`]*").Find(page)...), 0o644))

	qhat := run(t, dir).Derived[0]
	t.Logf("q̂/T³ = %.2f [%.2f, %.2f]", qhat.Median, qhat.Q05, qhat.Q95)
	if math.Abs(qhat.Median/2.46-1) > 0.15 || math.Abs(qhat.Q05/2.06-1) > 0.25 || math.Abs(qhat.Q95/3.32-1) > 0.25 {
		t.Error("that is too far from the published value")
	}
}

func TestOddNamesAndPathsStayText(t *testing.T) {
	parent := t.TempDir()
	folder := filepath.Join(parent, "tables: #1 *")
	check(t, os.CopyFS(folder, os.DirFS(testenv.Shared(t, "data/jetscape-stat-example/native"))))
	_, err := workflows.FromFolder(folder, filepath.Join(parent, "work"))
	check(t, err)
	w, err := workflow.Load(filepath.Join(parent, "work"))
	check(t, err)
	_, err = pipeline.Run(t.Context(), w, pipeline.Options{Until: "reduce"})
	check(t, err)
	written, err := os.ReadFile(filepath.Join(parent, "work", "emucal.yaml"))
	check(t, err)
	for _, want := range []string{`{name: "A/(A+C)", range: [0, 1]}`, `design: "../tables: #1 */Design.dat"`} {
		if !strings.Contains(string(written), want) {
			t.Errorf("no %s in\n%s", want, written)
		}
	}
}
