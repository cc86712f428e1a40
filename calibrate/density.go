package calibrate

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// density is the probability of one set of data, given what the model predicts
// at one point. A new kind of likelihood implements it.
type density interface {
	// logDensity returns the normalised log density. If p wants gradients, it
	// adds weight times them to p's.
	logDensity(p *point, weight float64) float64
	// frozen returns a cheaper density to steer by. It takes these variances of
	// the components in place of each point's own, unless they are nil.
	frozen(variance []float64) density
}

// generator is a density that can simulate data.
type generator interface {
	// squaredDistance simulates data and returns the square of their distance
	// from the measured ones, in standard deviations.
	squaredDistance(p *point, random *rand.Rand) float64
}

// sized is a density that can be a node of a [lattice].
type sized interface {
	// numbers returns about how many it keeps in memory.
	numbers() int
}

// point is what a density depends on. Each field has a twin that receives the
// derivative along it; all twins are nil when none is wanted.
type point struct {
	// mean holds an emulator's components or a direct model's outputs. The
	// variance is nil when they are taken as exact.
	mean, dMean         []float64
	variance, dVariance []float64
	factors, dFactors   []float64 // of the classes of a scaling
	sizes, dSizes       []float64 // the inferred ones of a discrepancy

	arena
	square mat.Dense // a header for scratch matrices
}

// jittered returns the mean plus one draw of its error.
func (p *point) jittered(random *rand.Rand) []float64 {
	z := p.take(len(p.mean))
	copy(z, p.mean)
	for c, v := range p.variance {
		z[c] += sqrt0(v) * random.NormFloat64()
	}
	return z
}

// noisyNorm returns |residual + ξ|² for standard normal ξ.
func noisyNorm(residual []float64, random *rand.Rand) float64 {
	for i := range residual {
		residual[i] += random.NormFloat64()
	}
	return floats.Dot(residual, residual)
}

// gaussian is the density N(y; f ∘ η, Σ) for the outputs η of a direct model,
// with f the normalisations.
type gaussian struct {
	data     *Data
	columns  []int // of each observable in η
	whitener *whitener
}

// residual returns W (y − f ∘ η).
func (g *gaussian) residual(p *point) []float64 {
	r := p.take(len(g.columns))
	for i, column := range g.columns {
		r[i] = g.data.values[i] - g.data.scaling.of(i, p.factors)*p.mean[column]
	}
	g.whitener.apply(r, &p.arena)
	return r
}

func (g *gaussian) logDensity(p *point, weight float64) float64 {
	defer p.release(p.used)
	r := g.residual(p)
	value := g.whitener.logNorm() - floats.Dot(r, r)/2
	if p.dMean != nil {
		g.whitener.applyTransposed(r, &p.arena)
		for i, column := range g.columns {
			p.dMean[column] += weight * r[i] * g.data.scaling.of(i, p.factors)
			if c := g.data.scaling.class[i]; c >= 0 {
				p.dFactors[c] += weight * r[i] * p.mean[column]
			}
		}
	}
	return value
}

func (g *gaussian) numbers() int {
	w := g.whitener
	n := 2 * len(w.scale)
	for _, b := range w.blocks {
		n += len(b.rows) * len(b.rows)
	}
	if w.g != nil {
		n += rows(w.g) * len(w.scale)
	}
	return n
}

func (g *gaussian) frozen([]float64) density { return g }

func (g *gaussian) squaredDistance(p *point, random *rand.Rand) float64 {
	return noisyNorm(g.residual(p), random)
}
