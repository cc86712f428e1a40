package optimise

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestBoundedBFGSOnRosenbrocksValley(t *testing.T) {
	for _, c := range []struct {
		name            string
		low, high, wall float64
		want            float64
		converges       bool
	}{
		{"free", -2, 2, 9, 1, true}, {"on a bound", -2, 0.5, 9, 0.5, true}, {"held", -1, -1, 9, -1, true}, {"against a wall", -2, 2, 0.5, 0, false},
	} {
		b := BoundedBFGS{Low: []float64{c.low, -2}, High: []float64{c.high, 2}, Tolerance: 1e-12, Steps: 200, Evaluate: func(g, x []float64) float64 {
			if x[0] > c.wall {
				return math.Inf(-1)
			}
			a, r := 1-x[0], x[1]-x[0]*x[0]
			g[0], g[1] = 2*a+400*r*x[0], -200*r
			return -a*a - 100*r*r
		}}
		x := []float64{-1, 2}
		_, converged := b.Maximise(x, mat.NewSymDense(2, []float64{1, 0, 0, 1}))
		if converged != c.converges || converged && math.Hypot(x[0]-c.want, x[1]-c.want*c.want) > 1e-4 {
			t.Errorf("%s: ended at %v, converged %v", c.name, x, converged)
		}
	}
}
