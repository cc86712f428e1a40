package calibrate_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// This fits a decay curve to four measurements. With a trained emulator,
// [calibrate.Emulated] takes the place of [calibrate.Direct].
func Example() {
	prior := must(calibrate.NewPrior([]calibrate.Parameter{
		calibrate.Uniform("rate", 0, 20),
		{Name: "lifetime", Range: []float64{0.1, 10}, Scale: "log"},
	}, calibrate.Joint{}))
	data := must(calibrate.NewData(calibrate.Measurements{
		Observables: []string{"t0", "t1", "t2", "t3"},
		Values:      []float64{10.05, 5.97, 3.75, 2.21},
		Sigma:       []float64{0.3, 0.3, 0.3, 0.3},
	}, calibrate.ErrorModel{}))
	decay := calibrate.Function([]string{"rate", "lifetime"}, func(y, theta []float64) {
		for t := range y {
			y[t] = theta[0] * math.Exp(-float64(t)/theta[1])
		}
	})
	posterior := must(calibrate.NewPosterior(prior, must(calibrate.Direct(decay, data))))

	const seed = 1
	result := must(posterior.Calibrate(context.Background(), sampler.Options{}, seed, sampler.Hooks{}))
	for _, s := range posterior.Summarise(result) {
		fmt.Printf("%s = %.1f ± %.1f\n", s.Name, s.Mean, s.SD)
	}
	fmt.Println(calibrate.Verdict(must(posterior.Assess(result, seed)).Findings))
	// Output:
	// rate = 10.0 ± 0.3
	// lifetime = 2.0 ± 0.1
	// pass
}
