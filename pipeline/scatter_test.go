package pipeline_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// scatteredLine returns tables of the bundled y = 0.12 − 0.25 θ ± 0.01, in several layouts.
func scatteredLine() map[string]string {
	const points, replicates = 30, 8
	files := map[string]string{
		"data.csv": "observable,value,sigma\ny,0.08,0.005\n", "repeated_x.csv": "theta\n", "repeated_y.csv": "y\n",
		"mean_x.csv": "theta\n", "mean_y.csv": "y\n", "mean_e.csv": "y\n", "single_x.csv": "theta\n", "single_y.csv": "y\n", "single_e.csv": "y\n",
	}
	random, y := rng.New(1, "scatter"), make([]float64, replicates)
	add := func(name string, value float64) { files[name+".csv"] += fmt.Sprintln(value) }
	for i := range points {
		theta := 0.32 * (float64(i) + 0.5) / points
		for r := range y {
			y[r] = 0.12 - 0.25*theta + 0.01*random.NormFloat64()
			add("repeated_x", theta)
			add("repeated_y", y[r])
			add("single_x", theta+1e-6*float64(r))
			add("single_y", y[r])
			add("single_e", 0.01)
		}
		add("mean_x", theta)
		add("mean_y", stat.Mean(y, nil))
		add("mean_e", stat.StdDev(y, nil)/math.Sqrt(replicates))
	}
	return files
}

// The posterior's sd is 0.005/0.25 for the mean, and √(0.005² + 0.01²)/0.25 for one run.
// Scatter that was counted twice would make the second 34% wider.
func TestLayoutsAgreeOnWhatTheDataAreOf(t *testing.T) {
	const (
		campaign = "design: {points: 30}\nsimulator: {builtin: linear, replicates: 8}"
		repeated = "runs: {design: repeated_x.csv, outputs: repeated_y.csv}"
		averaged = "runs: {design: mean_x.csv, outputs: mean_y.csv, errors: mean_e.csv, replicates: 8}"
		declared = "runs: {design: single_x.csv, outputs: single_y.csv, errors: single_e.csv}"
		bare     = "runs: {design: single_x.csv, outputs: single_y.csv}"
	)
	ofMean, ofRun := 0.02, math.Hypot(0.02, 0.04)
	for _, c := range []struct {
		runs, of string
		sd       float64
		asks     bool
	}{
		{campaign, "mean", ofMean, false}, {repeated, "mean", ofMean, false}, {averaged, "mean", ofMean, false},
		{campaign, "one-run", ofRun, false}, {repeated, "one-run", ofRun, false}, {declared, "one-run", ofRun, false}, {bare, "one-run", ofRun, false},
		{averaged, "one-run", ofRun, false},
		{campaign, "", ofMean, true}, {repeated, "", ofMean, true}, {declared, "", ofMean, false},
	} {
		dir, files := t.TempDir(), scatteredLine()
		files[workflow.FileName] = fmt.Sprintf("parameters: [{name: theta, range: [0, 0.32]}]\n%s\ndata: {file: data.csv, of: %q}\n", c.runs, c.of)
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		w, err := workflow.Load(dir)
		if err != nil {
			t.Fatal(err)
		}
		results, err := pipeline.Run(t.Context(), w, pipeline.Options{Until: "calibrate"})
		if err != nil {
			t.Fatal(err)
		}
		s, err := results.Summary()
		if err != nil {
			t.Fatal(err)
		}
		asks := slices.ContainsFunc(s.Findings, func(f calibrate.Finding) bool { return f.Code == "mean-or-one-run" && f.Level == calibrate.Warn })
		if theta := s.Parameters[0]; math.Abs(theta.SD/c.sd-1) > 0.2 || math.Abs(theta.Mean-0.16) > 0.01 || asks != c.asks || !asks && s.Verdict != calibrate.Pass {
			t.Errorf("%s, of %q: %.3f ± %.4f, want 0.16 ± %.4f; %q", c.runs, c.of, theta.Mean, theta.SD, c.sd, s.Warnings)
		}
	}
}
