package likelihood

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/optimise"
)

// poisson is the density of counts whose expectations a direct model gives.
type poisson struct {
	data    Observed
	columns []int
	bins    []bin
}

// Poisson returns the density of counts whose expectations are these columns of a direct model's outputs.
func Poisson(d Observed, columns []int) Density {
	c := &poisson{data: d, columns: columns}
	for _, n := range d.Values {
		c.bins = append(c.bins, newBin(n, 0))
	}
	return c
}

func (c *poisson) LogDensity(p *Point, weight float64) float64 {
	sum := 0.0
	for i, column := range c.columns {
		f := c.data.Scaling.Of(i, p.Factors)
		if f*p.Mean[column] < 0 {
			return math.Inf(-1)
		}
		value, slope, _ := c.bins[i].logProb(f * p.Mean[column])
		sum += value
		if p.DMean != nil {
			p.DMean[column] += weight * slope * f
			if class := c.data.Scaling.Class[i]; class >= 0 {
				p.DFactors[class] += weight * slope * p.Mean[column]
			}
		}
	}
	return sum
}

func (c *poisson) Frozen([]float64) Density { return c }

func (c *poisson) SquaredDistance(p *Point, random *rand.Rand) float64 {
	sum := 0.0
	for i, column := range c.columns {
		sum += c.bins[i].SquaredDistance(c.data.Scaling.Of(i, p.Factors)*p.Mean[column], random)
	}
	return sum
}

// emulatedPoisson is the density of counts whose expectations an emulator
// gives. The components' errors move all bins together, so they are integrated
// out, by Laplace's method:
//
//	ln L = max over ξ of [Σ_i ln P(n_i | λ_i(z + √S ξ)) − ½ |ξ|²] − ½ ln |I + S H|.
//
// H is the counts' information about z at the best fit. What the components
// leave out widens each bin by itself.
type emulatedPoisson struct {
	data       Observed
	bins       []bin
	latent     Linear // of the transformed observables
	transforms []emulator.Transform
	// information has H = RᵀR.
	information *projection
	variance    []float64 // replaces each point's, if set
	sign        signTest
}

// LeastCount is the scale below which an emulated expectation is smoothly kept positive.
const LeastCount = 1e-3

// EmulatedPoisson returns the density of counts under an emulator. The whitener is that
// of the counts' variances at the best fit, plus the dropped covariance.
func EmulatedPoisson(d Observed, b Basis, w *covariance.Whitener) Density {
	c := &emulatedPoisson{data: d, latent: b.Latent, transforms: b.Transforms, information: b.Tangent.project(d, w, nil), sign: newSignTest(b)}
	for i, variance := range b.Tangent.Dropped.Variances() {
		c.bins = append(c.bins, newBin(d.Values[i], variance/math.Pow(max(b.At[i], 1), 2)))
	}
	return c
}

// expectation returns a bin's expected count, given its transformed
// prediction t, with its first two derivatives.
func expectation(g emulator.Transform, t float64) (lambda, slope, curvature float64) {
	y, dy, ddy := g.Invert(t), 1.0, 0.0
	switch {
	case g == emulator.Log:
		return y, y, y
	case g == emulator.Identity:
	case y > 0:
		dy = 1 / g.Slope(y)
		ddy = (1 - g.Power) * dy * dy / y
	default:
		dy = 0
	}
	// λ = (y + √(y² + 4ε²))/2, written for y < 0 without cancellation.
	root := math.Hypot(y, 2*LeastCount)
	if lambda = (y + root) / 2; y < 0 {
		lambda = 2 * LeastCount * LeastCount / (root - y)
	}
	return lambda, lambda / root * dy, lambda/root*ddy + 2*LeastCount*LeastCount/(root*root*root)*dy*dy
}

// at returns Σ ln P at the components z, and stores each bin's slope and
// negative curvature along its transformed prediction.
func (c *emulatedPoisson) at(p *Point, z, slopes, weights, dFactors []float64) float64 {
	clear(dFactors)
	sum := 0.0
	for i, t := range c.latent.Predict(slopes, z) {
		lambda, d1, d2 := expectation(c.transforms[i], t)
		f := c.data.Scaling.Of(i, p.Factors)
		value, slope, curvature := c.bins[i].logProb(f * lambda)
		sum += value
		slopes[i], weights[i] = slope*f*d1, max(0, -curvature*f*f*d1*d1-slope*f*d2)
		if class := c.data.Scaling.Class[i]; class >= 0 {
			dFactors[class] += slope * lambda
		}
	}
	return sum
}

func (c *emulatedPoisson) LogDensity(p *Point, weight float64) float64 {
	defer p.Release(p.Mark())
	variance := p.Variance
	if c.variance != nil {
		variance = c.variance
	}
	m, k := len(c.bins), len(p.Mean)
	slopes, weights, dFactors := p.Take(m), p.Take(m), p.Take(len(p.Factors))
	value := c.at(p, p.Mean, slopes, weights, dFactors)
	if variance != nil {
		value = c.maximise(p, variance, value, slopes, weights, dFactors)
	}
	value += c.sign.logProb(p, variance, weight)
	dz := p.Take(k)
	if p.DMean != nil { // ξ is at a maximum, so its own change does not count
		for a, v := range c.latent.Vectors {
			dz[a] = floats.Dot(v, slopes)
		}
		floats.AddScaled(p.DMean, weight, dz)
		floats.AddScaled(p.DFactors, weight, dFactors)
	}
	if variance == nil || c.information.uncertain == 0 {
		return value
	}
	l := c.information.factor(p, variance)
	if l == nil {
		return math.Inf(-1)
	}
	c.information.varianceGradient(p, l, dz, weight)
	return value - linalg.LogDet(l)/2
}

// maximise starts from ξ = 0, where [emulatedPoisson.at] gave the value and
// filled the slices, and leaves them as they are at the maximum.
func (c *emulatedPoisson) maximise(p *Point, variance []float64, value float64, slopes, weights, dFactors []float64) float64 {
	k := len(variance)
	xi, z, weighted := p.Take(k), p.Take(k), p.Take(len(weights))
	objective := func(xi []float64) float64 {
		for a := range z {
			z[a] = p.Mean[a] + covariance.SD(variance[a])*xi[a]
		}
		return c.at(p, z, slopes, weights, dFactors) - floats.Dot(xi, xi)/2
	}
	gradient := func(dst []float64) {
		for a, v := range c.latent.Vectors {
			dst[a] = covariance.SD(variance[a])*floats.Dot(v, slopes) - xi[a]
		}
	}
	if k > packedRows { // forming the Hessian would cost more than all else
		times := func(dst, direction []float64) {
			clear(weighted)
			for a, v := range c.latent.Vectors {
				floats.AddScaled(weighted, covariance.SD(variance[a])*direction[a], v)
			}
			floats.Mul(weighted, weights)
			for a, v := range c.latent.Vectors {
				dst[a] = direction[a] + covariance.SD(variance[a])*floats.Dot(v, weighted)
			}
		}
		return optimise.Newton{Step: p.Take(k), Trial: p.Take(k), Hessian: p.Matrix(&p.square, 3, k)}.MaximiseByProducts(xi, value, objective, gradient, times)
	}
	derivatives := func(dst []float64, hessian *mat.Dense) {
		gradient(dst)
		for a, v := range c.latent.Vectors {
			floats.MulTo(weighted, v, weights)
			row := hessian.RawRowView(a)
			for b, other := range c.latent.Vectors[:a+1] {
				row[b] = covariance.SD(variance[a]*variance[b]) * floats.Dot(weighted, other)
			}
			row[a]++
		}
	}
	return optimise.Newton{Step: p.Take(k), Trial: p.Take(k), Hessian: p.Matrix(&p.square, k, k)}.Maximise(xi, value, objective, derivatives)
}

func (c *emulatedPoisson) Frozen(variance []float64) Density {
	if variance == nil {
		return c
	}
	fixed := *c
	fixed.variance = variance
	return &fixed
}

func (c *emulatedPoisson) SquaredDistance(p *Point, random *rand.Rand) float64 {
	sum := 0.0
	for i, t := range c.latent.Predict(p.Take(len(c.bins)), p.Draw(random)) {
		lambda, _, _ := expectation(c.transforms[i], t)
		sum += c.bins[i].SquaredDistance(c.data.Scaling.Of(i, p.Factors)*lambda, random)
	}
	return sum
}

// CountErrors returns the variances max(n, 1) of counts.
func CountErrors(counts []float64) covariance.Matrix {
	variances := make([]float64, len(counts))
	for i, n := range counts {
		variances[i] = max(n, 1)
	}
	return covariance.Matrix{Diagonal: variances}
}
