// Package transform maps bounded parameters x to unconstrained coordinates z.
package transform

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/emucal/emucal/internal/numeric"
)

// A Box holds the bounds, which may be infinite. Between two bounds
// x = low + (high − low) Φ(z), so a parameter that the data leave flat is exactly
// Gaussian in z. Beside one bound, the distance from it is exp z.
type Box struct {
	Low, High []float64
	// Marginals, unless nil, are applied to each coordinate before the map above.
	Marginals []Piecewise
}

// Constrain stores the parameters at the given coordinates in x, and returns the
// log Jacobian ln |dx/dz|, which is −Inf if x overflows. Unless they are nil, it
// also stores dx/dz and the gradient of the log Jacobian.
func (b Box) Constrain(x, dxdz, jacobianGrad, coordinates []float64) (logJacobian float64) {
	factors := 1.0 // multiplied up, so that one logarithm serves many
	for j, z := range coordinates {
		stretch, curvature := 1.0, 0.0
		if b.Marginals != nil {
			z, stretch, curvature = b.Marginals[j].At(z)
			factors *= stretch
		}
		low, high, slope, logSlopeGrad := b.Low[j], b.High[j], 1.0, 1.0
		switch width := high - low; {
		case numeric.Finite(width):
			// Measuring from the nearer bound keeps both tails precise.
			tail := width * math.Erfc(math.Abs(z)/math.Sqrt2) / 2
			if x[j] = low + tail; z > 0 {
				x[j] = high - tail
			}
			logDensity := -z*z/2 - numeric.LogSqrt2Pi
			logJacobian, factors, logSlopeGrad = logJacobian+logDensity, factors*width, -z
			if dxdz != nil {
				slope = width * math.Exp(logDensity)
			}
		case numeric.Finite(low):
			slope = math.Exp(z)
			x[j], logJacobian = low+slope, logJacobian+z
		case numeric.Finite(high):
			slope = -math.Exp(z)
			x[j], logJacobian = high+slope, logJacobian+z
		default:
			x[j], logSlopeGrad = z, 0
		}
		if factors > 1e100 || factors < 1e-100 {
			logJacobian, factors = logJacobian+math.Log(factors), 1
		}
		if !numeric.Finite(x[j]) {
			logJacobian = math.Inf(-1)
		}
		if dxdz != nil {
			dxdz[j], jacobianGrad[j] = slope*stretch, logSlopeGrad*stretch+curvature/stretch
		}
	}
	return logJacobian + math.Log(factors)
}

// Unconstrain stores the coordinates of the parameters in z. A parameter on a bound is moved just inside.
func (b Box) Unconstrain(z, parameters []float64) {
	const nearest = 1e-300
	for j, x := range parameters {
		above, below := x-b.Low[j], b.High[j]-x
		switch width := b.High[j] - b.Low[j]; {
		case numeric.Finite(width):
			z[j] = math.Copysign(mathext.NormalQuantile(max(min(above, below)/width, nearest)), above-below)
		case numeric.Finite(above) || numeric.Finite(below):
			z[j] = math.Log(max(min(above, below), nearest))
		default:
			z[j] = x
		}
		if b.Marginals != nil {
			z[j] = b.Marginals[j].invert(z[j])
		}
	}
}
