package emucal_test

import (
	"context"
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
)

// This takes the steps of the first example one at a time. Programs that were
// written against the release do the same, so its calls must not change.
func Example_stepByStep() {
	const seed, points = 1, 40
	ctx := context.Background()
	parameters := []calibrate.Parameter{calibrate.Uniform("speed", 5, 20), calibrate.Uniform("angle", 0.2, 1.3)}
	observables := []string{"range", "height", "time"}

	// Design the runs, and make them.
	space := calibrate.Space(parameters)
	x := space.FromUnit(design.LatinHypercube(points, len(space), rand.New(rand.NewPCG(seed, 0))))
	y := mat.NewDense(points, len(observables), nil)
	for i := range points {
		y.SetRow(i, throw(x.At(i, 0), x.At(i, 1)))
	}

	// Train the emulator, and test it.
	runs := emulator.Runs{Space: space, Observables: observables, X: x, Y: y}
	reduction := must(emulator.Reduce(runs, emulator.Options{}, nil))
	model := must(emulator.Train(ctx, runs, reduction, emulator.Options{}, nil))
	fmt.Println("emulator within 1%:", model.LeaveOneOut(runs).NRMSE < 0.01)

	// Sample the posterior, and check the fit.
	data := must(calibrate.NewData(calibrate.Measurements{
		Observables: observables,
		Values:      []float64{14.7, 3.75, 1.77},
		Sigma:       []float64{0.2, 0.1, 0.05},
	}, calibrate.ErrorModel{}))
	prior := must(calibrate.NewPrior(parameters, calibrate.Joint{}))
	posterior := must(calibrate.NewPosterior(prior, must(calibrate.Emulated(model, data))))
	result := must(posterior.Calibrate(ctx, sampler.Options{}, seed, sampler.Hooks{}))
	for _, s := range posterior.Summarise(result) {
		fmt.Printf("%s = %.1f\n", s.Name, s.Median)
	}
	fmt.Println(calibrate.Verdict(must(posterior.Assess(result, seed)).Findings))
	// Output:
	// emulator within 1%: true
	// speed = 12.0
	// angle = 0.8
	// pass
}
