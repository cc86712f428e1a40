package transform

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestCoordinatesRoundTrip(t *testing.T) {
	inf := math.Inf(1)
	b := Box{[]float64{-2, 1, -inf, -inf}, []float64{1e-3, inf, 5, inf}, []Piecewise{{0.1, 0.9, 0.2, 0.5}, {}, {0, 0.2, 1, 0.2}, {3, 5, 1, 1}}}
	rapid.Check(t, func(t *rapid.T) {
		var x, dxdz, jacobianGrad, back [4]float64
		z := rapid.SliceOfN(rapid.Float64Range(-5, 5), 4, 4).Draw(t, "z")
		logJacobian := b.Constrain(x[:], dxdz[:], jacobianGrad[:], z)
		b.Unconstrain(back[:], x[:])
		if !floats.EqualApprox(back[:], z, 1e-7) || math.Abs(math.Log(math.Abs(floats.Prod(dxdz[:])))-logJacobian) > 1e-10 {
			t.Errorf("%v came back as %v, with dx/dz %v and log Jacobian %g", z, back, dxdz, logJacobian)
		}
	})
}
