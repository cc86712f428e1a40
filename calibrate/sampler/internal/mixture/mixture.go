// Package mixture fits proposal densities to weighted points: one Gaussian, or a
// mixture of Student-t components. Exported fields are what a checkpoint keeps.
// An argument named y is scratch space of one number per dimension.
package mixture

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxComponents bounds a fitted mixture, and so the modes that it can tell apart.
const MaxComponents = 32

// A Mixture has Student-t components, whose tails are heavier than most targets'.
type Mixture struct {
	Components []*Gaussian // the location and scale of each
	LogWeights []float64
	Shape      Student
}

// Add appends a component. The mixture is a density once its weights sum to 1.
func (m *Mixture) Add(g *Gaussian, logWeight float64) {
	m.Components, m.LogWeights, m.Shape = append(m.Components, g), append(m.LogWeights, logWeight), newStudent(len(g.Mean))
}

// Include appends another mixture's components, with their weights times a factor.
func (m *Mixture) Include(other *Mixture, factor float64) *Mixture {
	for k, g := range other.Components {
		m.Add(g, other.LogWeights[k]+math.Log(factor))
	}
	return m
}

// Normalise makes the weights sum to 1.
func (m *Mixture) Normalise() *Mixture {
	floats.AddConst(-floats.LogSumExp(m.LogWeights), m.LogWeights)
	return m
}

// Defensive returns the mixture with a widened copy of g added, to cover what the
// fit missed (Hesterberg 1995).
func (m *Mixture) Defensive(g *Gaussian) *Mixture {
	const share = 0.1
	dim := float64(len(g.Mean))
	widening := max(1.2, math.Pow(10, 1/(dim+1))) // about ten times the volume
	d := &Mixture{}
	d.Add(&Gaussian{g.Mean, floats.ScaleTo(make([]float64, len(g.Factor)), widening, g.Factor), g.LogDet + dim*math.Log(widening)}, math.Log(share))
	return d.Include(m, 1-share)
}

// terms appends the logarithm of each component's weight times its density at z.
func (m *Mixture) terms(dst, y, z []float64) []float64 {
	for k, g := range m.Components {
		dst = append(dst, m.LogWeights[k]-g.LogDet+m.Shape.LogDensity(g.Whiten(y, z)))
	}
	return dst
}

// LogDensity returns the log density at z.
func (m *Mixture) LogDensity(y, z []float64) float64 {
	return floats.LogSumExp(m.terms(make([]float64, 0, 2*MaxComponents), y, z))
}

// LogResponsibilities appends to an empty dst the logarithm of each component's share of the density at z.
func (m *Mixture) LogResponsibilities(dst, y, z []float64) []float64 {
	dst = m.terms(dst, y, z)
	floats.AddConst(-floats.LogSumExp(dst), dst)
	return dst
}

// Draw stores a draw in z.
func (m *Mixture) Draw(z, y []float64, src *rand.Rand) {
	for j := range y {
		y[j] = src.NormFloat64()
	}
	floats.Scale(math.Sqrt(m.Shape.Freedom/distuv.ChiSquared{K: m.Shape.Freedom, Src: src}.Rand()), y)
	m.Components[Pick(m.LogWeights, src)].Unwhiten(z, y)
}

// Pick draws an index with the given log probabilities.
func Pick(logProbabilities []float64, src *rand.Rand) int {
	u := src.Float64()
	for k, logP := range logProbabilities {
		if u -= math.Exp(logP); u < 0 {
			return k
		}
	}
	return len(logProbabilities) - 1
}

// Student is a multivariate Student-t distribution in whitened coordinates.
type Student struct{ Dim, Freedom, LogNorm float64 }

// newStudent lets the degrees of freedom grow with the dimension, which keeps
// the overlap with a normal of the same scale from shrinking.
func newStudent(dim int) Student {
	d := float64(dim)
	freedom := d + 3
	above, _ := math.Lgamma((freedom + d) / 2)
	below, _ := math.Lgamma(freedom / 2)
	return Student{d, freedom, above - below - d/2*math.Log(freedom*math.Pi)}
}

// LogDensity is that of a point whose squared length is given.
func (s Student) LogDensity(squared float64) float64 {
	return s.LogNorm - (s.Freedom+s.Dim)/2*math.Log(1+squared/s.Freedom)
}

// ScaleGiven draws the latent scale of a point whose squared length is given. A
// Student-t variable is a unit normal times such a scale.
func (s Student) ScaleGiven(squared float64, src *rand.Rand) float64 {
	return math.Sqrt((s.Freedom + squared) / distuv.ChiSquared{K: s.Freedom + s.Dim, Src: src}.Rand())
}
