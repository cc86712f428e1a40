package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/emulator"
)

// signTest gives the probability that no expected count is negative, since the
// likelihood is zero where one is. The bins' errors mostly move together, so that is
// Φ(μ/s) of the least certain bin, for a prediction μ with the error s.
type signTest struct {
	latent     Linear
	transforms []emulator.Transform
	dropped    []float64 // variances
	margin     []float64 // added to μ/s
}

// signMargin is how many errors below zero a prediction must lie to count as negative,
// if no run was. Such a simulator may stop at zero, and its emulator then undershoots.
const signMargin = 5

func newSignTest(b Basis) signTest {
	t := signTest{b.Latent, b.Transforms, b.Latent.Dropped.Variances(), make([]float64, len(b.Low))}
	for i, low := range b.Low {
		if low >= 0 {
			t.margin[i] = signMargin
		}
	}
	return t
}

// logProb returns the logarithm of that probability, and adds weight times its gradient to p's.
func (t signTest) logProb(p *Point, variance []float64, weight float64) float64 {
	const certain = 8 // Φ is 1 from here on
	worst, least, mean, sd := -1, float64(certain), 0.0, 0.0
	for i, mu := range t.latent.Predict(p.Take(len(t.margin)), p.Mean) {
		if t.transforms[i] != emulator.Identity {
			continue
		}
		v := t.dropped[i] + LeastCount*LeastCount
		for c, own := range variance {
			v += own * t.latent.Vectors[c][i] * t.latent.Vectors[c][i]
		}
		if z := mu/math.Sqrt(v) + t.margin[i]; z < least {
			worst, least, mean, sd = i, z, mu, math.Sqrt(v)
		}
	}
	if worst < 0 {
		return 0
	}
	value, slope := logNormalCDF(least)
	for c := range p.DMean {
		p.DMean[c] += weight * slope / sd * t.latent.Vectors[c][worst]
	}
	for c := range p.DVariance {
		p.DVariance[c] -= weight * slope * mean / (2 * sd * sd * sd) * t.latent.Vectors[c][worst] * t.latent.Vectors[c][worst]
	}
	return value
}

// logNormalCDF returns ln Φ(z) and its derivative φ/Φ.
func logNormalCDF(z float64) (value, slope float64) {
	if z < -30 { // Φ is about to underflow, and Laplace's continued fraction is exact to rounding
		slope = -z - 1/(z+2/(z+3/(z+4/z)))
		return distuv.UnitNormal.LogProb(z) - math.Log(slope), slope
	}
	cdf := distuv.UnitNormal.CDF(z)
	return math.Log(cdf), distuv.UnitNormal.Prob(z) / cdf
}
