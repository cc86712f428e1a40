// Package likelihood evaluates the density of data, given what a model predicts at one point.
package likelihood

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/scratch"
)

// Density is the probability of one set of data. A new kind of likelihood implements it.
type Density interface {
	// LogDensity returns the normalised log density. If p wants gradients, it
	// adds weight times them to p's.
	LogDensity(p *Point, weight float64) float64
	// Frozen returns a cheaper approximation, for proposals. It takes these variances
	// of the components in place of each point's own, unless they are nil.
	Frozen(variance []float64) Density
}

// Generator is a density that can simulate data.
type Generator interface {
	// SquaredDistance simulates data and returns the square of their distance
	// from the measured ones, in standard deviations.
	SquaredDistance(p *Point, random *rand.Rand) float64
}

// Observed is what a density needs of the data, beside their errors.
type Observed struct {
	Names   []string
	Values  []float64
	Counts  bool
	Scaling Scaling
}

// Point is what a density depends on. The field DX receives the derivative along
// the field X. All of those are nil when no gradient is wanted.
type Point struct {
	// Mean holds an emulator's components or a direct model's outputs. The
	// Variance is nil when they are taken as exact.
	Mean, DMean         []float64
	Variance, DVariance []float64
	Factors, DFactors   []float64 // of the classes of a Scaling
	Sizes, DSizes       []float64 // the inferred ones of a discrepancy

	scratch.Stack
	square mat.Dense // a header for scratch matrices
}

// Draw returns the mean plus one draw of its error, in scratch space.
func (p *Point) Draw(random *rand.Rand) []float64 {
	z := p.Take(len(p.Mean))
	copy(z, p.Mean)
	for c, v := range p.Variance {
		z[c] += covariance.SD(v) * random.NormFloat64()
	}
	return z
}
