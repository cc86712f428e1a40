package pipeline_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// Each run gives k·sin 3x at 8 to 10 steps of its own, which is too few to interpolate within the data's errors.
// Waves train on the stored runs and the calibration reads the stored emulator, so both must carry that error.
func TestRunsOnGridsOfTheirOwnKeepTheErrorOfInterpolation(t *testing.T) {
	const runs, truth = 30, 1.4
	random := rng.New(1, "grids")
	design, outputs, data := "run,k\n", "run,group,x,value\n", "group,x,value,sigma\n"
	for run := range runs {
		k, steps := 1+(float64(run)+0.5)/runs, 8+random.IntN(3)
		design += fmt.Sprintf("%d,%g\n", run, k)
		for i := range steps + 1 {
			x := 2 * float64(i) / float64(steps)
			outputs += fmt.Sprintf("%d,y,%g,%g\n", run, x, k*math.Sin(3*x))
		}
	}
	for _, x := range []float64{0.15, 0.5, 1.45} {
		data += fmt.Sprintf("y,%g,%g,1e-4\n", x, truth*math.Sin(3*x))
	}
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"design.csv": design, "outputs.csv": outputs, "data.csv": data,
		workflow.FileName: "parameters: [{name: k, range: [1, 2]}]\nruns: {design: design.csv, outputs: outputs.csv}\ndata: {file: data.csv}\n",
	})
	made, err := runFolder(t.Context(), dir, pipeline.Options{Until: "calibrate"})
	check(t, err)
	system := made.Workflow.AllSystems()[0]
	stored, err := made.Stored(system, results.TrainingFiles)
	check(t, err)
	model, err := made.Emulator(system)
	check(t, err)
	want, err := stored.Interpolation.Columns(model.Basis().Observables)
	check(t, err)
	if got := model.Basis().Interpolation; !slices.Equal(got, want.RawRowView(0)) || slices.Max(got) < 1e-3 {
		t.Errorf("the emulator's errors of interpolation are %v, and the runs' %v", got, want.RawRowView(0))
	}
	summary, err := made.Summary()
	check(t, err)
	if k := summary.Parameters[0]; math.Abs(k.Mean-truth) > 3*k.SD || k.SD > 0.1 {
		t.Errorf("k is %.4f ± %.4f, want %g", k.Mean, k.SD, truth)
	}
}
