package sampler_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/sampler"
)

// coin is the chance of heads, under a flat prior, after 7 heads in 10 tosses.
type coin struct{}

func (coin) Bounds() (low, high []float64)        { return []float64{0}, []float64{1} }
func (coin) FromUnit(dst, unit *mat.Dense)        { dst.Copy(unit) }
func (coin) LogPrior(dst []float64, _ *mat.Dense) { clear(dst) }

func (coin) LogLikelihood(dst []float64, x *mat.Dense) error {
	for i := range dst {
		dst[i] = distuv.Binomial{N: 10, P: x.At(i, 0)}.LogProb(7)
	}
	return nil
}

// The exact mean is 8/12, and the exact evidence 1/11.
func ExampleRun() {
	result, err := sampler.Run(context.Background(), coin{}, sampler.Options{ESS: 20000}, 1, sampler.Hooks{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Stop)
	fmt.Printf("mean %.2f, log evidence %.1f\n", stat.Mean(mat.Col(nil, 0, result.Draws), nil), result.Evidence.Value)
	// Output:
	// every parameter reached ESS 20000 with R-hat below 1.01
	// mean 0.67, log evidence -2.4
}

func ExampleMaximise() {
	best, err := sampler.Maximise(context.Background(), coin{}, sampler.Search{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("best fit %.3f, variance %.3f\n", best.X[0], best.Covariance.At(0, 0))
	// Output: best fit 0.700, variance 0.021
}
