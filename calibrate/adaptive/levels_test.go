package adaptive_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

func TestCheaperRunsGetMoreOfTheBudget(t *testing.T) {
	parameters := []calibrate.Parameter{calibrate.Uniform("a", 0, 1), calibrate.Uniform("b", 0, 1)}
	simulate := func(n int, bias float64) emulator.Runs {
		x := design.LatinHypercube(n, 2, rng.New(1, "design", n))
		runs := emulator.Runs{Space: calibrate.Space(parameters), Observables: []string{"y", "z"}, X: x, Y: mat.NewDense(n, 2, nil)}
		runs.Y.Apply(func(i, j int, _ float64) float64 {
			return curved(x.At(i, 0), x.At(i, 1))[j] + bias*math.Sin(2*x.At(i, 1-j))
		}, runs.Y)
		return runs
	}
	main, coarse := simulate(5, 0), simulate(40, 0.03)
	model := expect.Must(emulator.FitRelated(t.Context(), main, []emulator.Relative{{Runs: coarse}}, emulator.Options{}, nil))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: main.Observables, Values: curved(0.4, 0.6), Sigma: []float64{0.005, 0.005}}, calibrate.ErrorModel{}))
	posterior := expect.Must(calibrate.NewPosterior(expect.Must(calibrate.NewPrior(parameters, calibrate.Joint{})), expect.Must(calibrate.Emulated(model, data))))
	draws := expect.Must(posterior.Calibrate(t.Context(), sampler.Options{Method: "grid", ESS: 400}, 1, sampler.Hooks{})).Draws

	const budget = 4
	before := -1
	for _, cost := range []float64{0, 0.9, 0.05} {
		a := adaptive.Analysis{Posterior: posterior, Draws: draws, Model: model, Runs: main.X, Related: []adaptive.Relative{{Runs: coarse, Cost: cost}}}
		var runs [2]int
		for level, wave := range expect.Must(adaptive.Allocate(t.Context(), a, budget, 1)) {
			if wave != nil {
				runs[level], _ = wave.Dims()
			}
		}
		spent := float64(runs[0]) + cost*float64(runs[1])
		if math.Abs(spent-budget) > 0.5+cost || runs[0] == 0 || runs[1] < before || cost == 0 && runs[1] > 0 || cost == 0.05 && runs[1] < runs[0] {
			t.Errorf("at a cost of %g, %v runs", cost, runs)
		}
		before = runs[1]
	}
}

func TestSplitSpendsTheBudget(t *testing.T) {
	costs := []float64{0.2, 0.01}
	runs := adaptive.Split(40, costs)
	if spent := float64(runs[0]) + costs[0]*float64(runs[1]) + costs[1]*float64(runs[2]); math.Abs(spent-40) > 1 || runs[0] >= runs[1] || runs[1] >= runs[2] {
		t.Errorf("%v runs cost %g", runs, spent)
	}
}
