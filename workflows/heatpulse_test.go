package workflows_test

import (
	"math"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// The truths are those of the example's README.
func TestHeatPulseFindsItsTruthAndPredictsANewSample(t *testing.T) {
	w, err := workflow.Load(example(t, "heat-pulse"))
	check(t, err)
	results, err := pipeline.Run(t.Context(), w, pipeline.Options{})
	check(t, err)
	summary, err := results.Summary()
	check(t, err)
	if recovers(t, summary, 0.03, 1.15, 0.12); summary.Verdict != calibrate.Pass {
		t.Errorf("warnings: %q", summary.Warnings)
	}
	predictions, err := results.Predictions()
	check(t, err)
	for i, truth := range []float64{0.535, 1.660, 2.388, 2.889, 2.979, 2.923, 2.816, 2.695} {
		if p := predictions.Summaries[i]; math.Abs(p.Mean-truth) > 3*p.SD || p.SD > 0.01 {
			t.Errorf("at %g s: %.3f ± %.3f, truly %g", predictions.Rows.X[i], p.Mean, p.SD, truth)
		}
	}
}
