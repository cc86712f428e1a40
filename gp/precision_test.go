package gp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/expect"
)

func derivativesOf(b *mixedBlock) (gradient, information []float64) {
	count := len(b.single.traces)
	gradient, information = make([]float64, count), make([]float64, count*count)
	b.score(gradient, information)
	return gradient, information
}

// The hyperparameters range far from those of the data, as they do during a search.
func TestRoundingStaysWithinTheTolerance(t *testing.T) {
	routes := map[string]int{}
	for seed := range uint64(400) {
		src := rand.New(rand.NewPCG(seed, 1))
		decades := func(low, high float64) float64 { return math.Pow(10, low+(high-low)*src.Float64()) }
		kernel, data, tolerance := Kernels[seed%4], sample(seed, 20+src.IntN(80), 3, decades(-3, 0)), decades(-5, 0)
		h := Hyperparameters{Amplitude: decades(-2, 2), Lengths: []float64{decades(-1, 1), decades(-1, 1), decades(-1, 2)}, Noise: decades(-6, 0), Trend: decades(-3, 1)}
		mixed, exact := newMixedBlock(kernel, data, tolerance), newMixedBlock(kernel, data, 0)
		expect.Near(t, fmt.Sprint("log likelihood of seed ", seed), mixed.logLikelihood(h), exact.logLikelihood(h), tolerance/2)

		got, _ := derivativesOf(mixed)
		want, information := derivativesOf(exact)
		var loss float64 // of a Newton step in each coordinate, of length 1 at most
		for i := range got {
			miss := math.Abs(got[i] - want[i])
			loss += min(miss, miss*miss/(2*information[i*len(got)+i]+math.SmallestNonzeroFloat64))
		}
		expect.Near(t, fmt.Sprint("loss by the gradient of seed ", seed), loss, 0, tolerance)
		routes[fmt.Sprint("value in single: ", mixed.inSingle, ", gradient: ", !slices.Equal(got, want))]++
	}
	if len(routes) != 3 {
		t.Errorf("the routes taken were %v", routes)
	}
}

func TestFitsAgreeInAnyUnit(t *testing.T) {
	const n, tolerance = 120, 0.01
	best := expect.Must(Fit(t.Context(), sample(1, n, 3, 0.2), Options{Tolerance: 1e-12}))
	for _, unit := range []float64{1e-60, 1e-20, 1e-5, 1, 1e5, 1e20, 1e60} {
		data := sample(1, n, 3, 0.2)
		floats.Scale(unit, data.Y)
		fit := expect.Must(Fit(t.Context(), data, Options{Tolerance: tolerance}))
		reached := expect.Must(New(SquaredExponential, data, fit.Hyperparameters)).LogLikelihood()
		expect.Near(t, fmt.Sprint("the maximum in units of ", unit), reached+n*math.Log(unit), best.Objective, 5*tolerance)
	}
}

func TestAHugeKnownNoiseIsNoFailure(t *testing.T) {
	data, h := sample(1, 40, 3, 0.2), Hyperparameters{Amplitude: 1, Lengths: []float64{1, 1, 1}, Noise: 0.04}
	data.Noise = make([]float64, 40)
	data.Noise[7] = 1e60
	expect.Near(t, "log likelihood", LogLikelihood(Matern52, data, h, 0.1), expect.Must(New(Matern52, data, h)).LogLikelihood(), 0.1)
}
