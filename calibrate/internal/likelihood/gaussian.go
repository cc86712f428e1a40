package likelihood

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/internal/covariance"
)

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
	data     Observed
	columns  []int // of each observable in η
	whitener *covariance.Whitener
}

// Gaussian returns the density of data whose covariance w whitens, given a direct
// model's outputs. Columns gives each measurement's place among those.
func Gaussian(d Observed, columns []int, w *covariance.Whitener) Density {
	return &gaussian{d, columns, w}
}

// difference returns y − f ∘ η.
func (g *gaussian) difference(p *Point) []float64 {
	r := p.Take(len(g.columns))
	for i, column := range g.columns {
		r[i] = g.data.Values[i] - g.data.Scaling.Of(i, p.Factors)*p.Mean[column]
	}
	return r
}

// residual returns W (y − f ∘ η).
func (g *gaussian) residual(p *Point) []float64 {
	r := g.difference(p)
	g.whitener.Apply(r, &p.Stack)
	return r
}

func (g *gaussian) LogDensity(p *Point, weight float64) float64 {
	defer p.Release(p.Mark())
	r := g.residual(p)
	value := g.whitener.LogNorm() - floats.Dot(r, r)/2
	if p.DMean != nil {
		g.whitener.ApplyTransposed(r, &p.Stack)
		g.addGradient(p, r, weight)
	}
	return value
}

// addGradient carries a gradient along f ∘ η back to p.
func (g *gaussian) addGradient(p *Point, slopes []float64, weight float64) {
	for i, column := range g.columns {
		p.DMean[column] += weight * slopes[i] * g.data.Scaling.Of(i, p.Factors)
		if c := g.data.Scaling.Class[i]; c >= 0 {
			p.DFactors[c] += weight * slopes[i] * p.Mean[column]
		}
	}
}

func (g *gaussian) size() int { return g.whitener.Size() }

func (g *gaussian) Frozen([]float64) Density { return g }

func (g *gaussian) SquaredDistance(p *Point, random *rand.Rand) float64 {
	return noisyNorm(g.residual(p), random)
}
