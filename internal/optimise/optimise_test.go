package optimise

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/expect"
)

// rosenbrock is least at (1, 1).
func rosenbrock(x []float64) float64 {
	u, v := 1-x[0], x[1]-x[0]*x[0]
	return u*u + 100*v*v
}

func rosenbrockGradient(x []float64) []float64 {
	return []float64{-2*(1-x[0]) - 400*x[0]*(x[1]-x[0]*x[0]), 200 * (x[1] - x[0]*x[0])}
}

func TestTrustRegionKeepsWithinBounds(t *testing.T) {
	for high, want := range map[float64][]float64{5: {1, 1}, 0.5: {0.5, 0.25}} {
		var at []float64
		x := []float64{-1.2, 1}
		_, _, stop := TrustRegion{
			Value: func(x []float64) float64 { at = slices.Clone(x); return rosenbrock(x) },
			Derivatives: func(gradient, hessian []float64) {
				floats.Add(gradient, rosenbrockGradient(at))
				floats.Add(hessian, []float64{2 + 800*at[0]*at[0], -400 * at[0], -400 * at[0], 200}) // Gauss-Newton
			},
			Low: []float64{-5, -5}, High: []float64{high, 5}, Tolerance: 1e-12, Iterations: 500,
		}.Minimise(t.Context(), x)
		if stop != Converged || !floats.EqualApprox(x, want, 1e-3) {
			t.Errorf("%s at %v, want %v", stop, x, want)
		}
	}
}

func TestBFGSFollowsACurvedValley(t *testing.T) {
	x := []float64{-1.2, 1}
	BFGS{
		Gradient: func(dst []float64) { floats.ScaleTo(dst, -1, rosenbrockGradient(x)) },
		Try: func(direction, lengths []float64) (best, gain float64) {
			start := x
			for _, length := range lengths {
				if trial := floats.AddScaledTo(make([]float64, 2), start, length, direction); rosenbrock(trial) < rosenbrock(x) {
					x, best = trial, length
				}
			}
			return best, rosenbrock(start) - rosenbrock(x)
		},
		Batch: 4, Steps: 200,
	}.Maximise(mat.NewSymDense(2, []float64{1, 0, 0, 1}))
	if !floats.EqualApprox(x, []float64{1, 1}, 1e-4) {
		t.Errorf("stopped at %v", x)
	}
}

// The first full step on 50x − eˣ overshoots the maximum, at ln 50, by far.
func TestNewtonHalvesItsStepsWithoutAllocating(t *testing.T) {
	n, x := Newton{make([]float64, 1), make([]float64, 1), mat.NewDense(1, 1, nil)}, []float64{0}
	var value float64
	allocations := testing.AllocsPerRun(1, func() {
		x[0] = 0
		value = n.Maximise(x, -1, func(x []float64) float64 { return 50*x[0] - math.Exp(x[0]) }, func(gradient []float64, hessian *mat.Dense) {
			gradient[0] = 50 - math.Exp(x[0])
			hessian.Set(0, 0, math.Exp(x[0]))
		})
	})
	expect.Near(t, "x", x[0], math.Log(50), 1e-8)
	expect.Near(t, "the maximum", value, 50*math.Log(50)-50, 1e-12)
	expect.Near(t, "allocations", allocations, 0, 0)
}
