package optimise

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The maximum of Σ (aᵢxᵢ − exp xᵢ − xᵢ²/2) is at xᵢ = bᵢ if aᵢ = exp bᵢ + bᵢ.
func TestNewtonByProductsFindsAKnownMaximum(t *testing.T) {
	const n = 50
	want, x, last := floats.Span(make([]float64, n), -2, 3), make([]float64, n), make([]float64, n)
	f := func(x []float64) (sum float64) {
		copy(last, x)
		for i, v := range x {
			sum += (math.Exp(want[i])+want[i])*v - math.Exp(v) - v*v/2
		}
		return sum
	}
	gradient := func(dst []float64) {
		for i, v := range last {
			dst[i] = math.Exp(want[i]) + want[i] - math.Exp(v) - v
		}
	}
	times := func(dst, direction []float64) {
		for i, v := range last {
			dst[i] = (math.Exp(v) + 1) * direction[i]
		}
	}
	Newton{make([]float64, n), make([]float64, n), mat.NewDense(3, n, nil)}.MaximiseByProducts(x, f(x), f, gradient, times)
	if !floats.EqualApprox(x, want, 1e-6) {
		t.Errorf("got %v", x)
	}
}
