package likelihood

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// bin is the distribution of one count n about its expectation λ: Poisson, or
// negative binomial with variance λ + aλ² when λ is itself uncertain.
//
// The terms of the textbook formula grow as n ln n, and cancel. So it is written
// about its maximum, as in Loader (2000). With r = 1/a and D = (λ − n)/(1 + aλ),
//
//	ln P(n | λ) = ln P(n | n) + n ln(1 + D/n) + r ln(1 − D/r).
type bin struct {
	count, dispersion float64
	peak              float64 // ln P(n | n)
}

func newBin(count, dispersion float64) bin {
	b := bin{count: count, dispersion: dispersion}
	if count > 0 {
		r := 1 / dispersion
		b.peak = stirlingError(count+r) - stirlingError(r) - stirlingError(count) - math.Log(2*math.Pi*count*(1+count/r))/2
	}
	return b
}

// stirlingError returns ln n! − ln(√(2πn) (n/e)ⁿ).
func stirlingError(n float64) float64 {
	if n > 100 { // the series' next term is below 1e-13
		return (1 - 1/(30*n*n)) / (12 * n)
	}
	logFactorial, _ := math.Lgamma(n + 1)
	return logFactorial - (n+0.5)*math.Log(n) + n - math.Log(2*math.Pi)/2
}

// timesLog returns n ln(ratio), given that ratio = 1 + excess/n. Near 1, the excess has more digits.
func timesLog(n, ratio, excess float64) float64 {
	switch {
	case math.IsInf(n, 1):
		return excess
	case ratio < 0.5:
		return n * math.Log(ratio)
	}
	return n * math.Log1p(excess/n)
}

// logProb returns ln P(count | λ) and its first two derivatives.
func (b bin) logProb(lambda float64) (value, slope, curvature float64) {
	n, a := b.count, b.dispersion
	shrink := 1 / (1 + a*lambda)
	d, ratio := (lambda-n)*shrink, (1+a*n)*shrink
	value, slope, curvature = b.peak+timesLog(1/a, ratio, -d), -shrink, a*ratio*shrink
	if n > 0 {
		value += timesLog(n, ratio*lambda/n, d)
		slope = -d / lambda
		curvature -= n / (lambda * lambda)
	}
	return value, slope, curvature
}

// normalCount is the expectation above which a count is taken as normal. Its skewness
// is then under 10⁻⁵, and routines that subtract gamma functions begin to fail.
const normalCount = 1e10

// DrawCount returns a Poisson variate.
func DrawCount(lambda float64, random *rand.Rand) float64 {
	if lambda > normalCount {
		return math.Round(lambda + math.Sqrt(lambda)*random.NormFloat64())
	}
	return distuv.Poisson{Lambda: lambda, Src: random}.Rand()
}

// SquaredDistance draws a count and compares square roots, whose variance is ¼.
func (b bin) SquaredDistance(lambda float64, random *rand.Rand) float64 {
	if !(lambda >= 0) || math.IsInf(lambda, 1) {
		return math.Inf(1)
	}
	if b.dispersion*lambda > 1e-9 { // less does not show beside the Poisson variance
		lambda *= distuv.Gamma{Alpha: 1 / b.dispersion, Beta: 1 / b.dispersion, Src: random}.Rand()
	}
	gap := math.Sqrt(DrawCount(lambda, random)) - math.Sqrt(b.count)
	return 4 * gap * gap
}

// CountResidual returns the residual of a normal variable of variance λ that
// is as improbable as the count, taking half of the count's own probability.
func CountResidual(count, lambda float64) float64 {
	if lambda > normalCount {
		return count - lambda
	}
	half := distuv.Poisson{Lambda: lambda}.Prob(count) / 2
	tail, sign := mathext.GammaIncReg(count+1, lambda)+half, -1.0
	if count < lambda {
		tail, sign = mathext.GammaIncRegComp(count+1, lambda)-half, 1
	}
	if !(tail > 0) { // beyond floating point
		return count - lambda
	}
	return sign * math.Sqrt(lambda) * distuv.UnitNormal.Quantile(min(tail, 1))
}
