// Package transform maps bounded parameters x to unconstrained coordinates z.
package transform

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/emucal/emucal/internal/numeric"
)

// A Box holds the bounds, which may be infinite. Between two bounds
// x = low + (high − low) Φ(z + z₀), so a parameter that the data leave flat is exactly
// Gaussian in z. If zero lies inside, z₀ puts it at z = 0, where both have the most
// digits. Beside one bound, the distance from it is exp z.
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
			fromZero, z0 := z, zeroAt(low, high)
			z += z0
			tail, density := normalTail(math.Abs(z))
			switch {
			case low < 0 && high > 0 && math.Abs(fromZero) < nearZero:
				x[j] = width * fromZero * meanDensity(z0, fromZero)
			case z > 0:
				x[j] = high - width*tail
			default:
				x[j] = low + width*tail
			}
			logJacobian, factors, slope, logSlopeGrad = logJacobian-z*z/2-numeric.LogSqrt2Pi, factors*width, width*density, -z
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
	for j, x := range parameters {
		above, below := x-b.Low[j], b.High[j]-x
		switch width := b.High[j] - b.Low[j]; {
		case numeric.Finite(width):
			z0 := zeroAt(b.Low[j], b.High[j])
			z[j] = probit(above, below, width) - z0
			if b.Low[j] < 0 && b.High[j] > 0 && math.Abs(z[j]) < nearZero {
				z[j] = x / (width * meanDensity(z0, z[j]))
			}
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

// nearest is how close to a bound a parameter is put, and nearZero the z below which [meanDensity] is exact to rounding.
const nearest, nearZero = 1e-300, 1e-4

// probit returns Φ⁻¹ of a point's place between two bounds, given its distances from them.
func probit(above, below, width float64) float64 {
	return math.Copysign(mathext.NormalQuantile(max(min(above, below)/width, nearest)), above-below)
}

// zeroAt returns z₀.
func zeroAt(low, high float64) float64 {
	if low < 0 && high > 0 {
		return probit(-low, high, high-low)
	}
	return 0
}

// meanDensity returns (Φ(z₀ + h) − Φ(z₀))/h for a small h, by the corrected midpoint rule.
func meanDensity(z0, h float64) float64 {
	m := z0 + h/2
	return math.Exp(-m*m/2-numeric.LogSqrt2Pi) * (1 + h*h*(m*m-1)/24)
}
