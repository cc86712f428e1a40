package network

import (
	"math"
	"testing"

	"github.com/emucal/emucal/internal/rng"
)

func values(n Network, inputs []float64) []float64 {
	var p Pass
	n.Forward(&p, inputs)
	return p.Values
}

func TestDerivativesMatchDifferences(t *testing.T) {
	const step = 1e-6
	n, inputs := New([]float64{1, 2, 0.5}, rng.New(1, "test")), []float64{0.3, -0.2, 0.9}
	difference := func(v []float64, j int) float64 {
		before := values(n, inputs)[0]
		v[j] += step
		defer func() { v[j] -= step }()
		return (values(n, inputs)[0] - before) / step
	}
	f := NewFit(n, Samples{inputs, []float64{0}, []float64{2}})
	f.linearise()
	for j := range inputs {
		if got, want := n.Slope(&f.passes[0], 0, j), difference(inputs, j); math.Abs(got-want) > 1e-5 {
			t.Errorf("by input %d: %g, want %g", j, got, want)
		}
	}
	for j := range n {
		if got, want := float64(f.jacobian[j/lanes][j%lanes]), 2*difference(n, j); math.Abs(got-want) > 1e-5 {
			t.Errorf("by weight %d: %g, want %g", j, got, want)
		}
	}
}

func TestFitFindsARidge(t *testing.T) {
	ridge := func(x, y float64) float64 { return 3 / (1 + 25*(x-0.5*y)*(x-0.5*y)) }
	for seed := range uint64(3) {
		random := rng.New(seed, "test")
		var s Samples
		for range 700 {
			x, y := 2*random.Float64()-1, 2*random.Float64()-1
			s.Inputs, s.Targets, s.Weights = append(s.Inputs, x, y), append(s.Targets, ridge(x, y)), append(s.Weights, 1)
		}
		f := NewFit(New([]float64{2, 2}, random), s)
		f.Improve(t.Context(), 40)
		if miss := values(f.Network, []float64{0.3, 0.4})[0] - ridge(0.3, 0.4); f.RMS() > 3e-3 || math.Abs(miss) > 0.01 {
			t.Errorf("seed %d: residuals of %g, and a new point missed by %g", seed, f.RMS(), miss)
		}
	}
}
