package sampler

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/linalg"
)

// A gaussian is a mean and a covariance L Lᵀ in free coordinates. Moves use it
// as a frame, y = L⁻¹(z − Mean), in which the target is near a unit normal.
type gaussian struct {
	Mean   []float64
	Factor []float64 // the rows of L, up to the diagonal
	LogDet float64   // of L
}

// newGaussian returns nil if the covariance is not positive definite.
func newGaussian(mean []float64, covariance *mat.SymDense) *gaussian {
	var cholesky mat.Cholesky
	if !cholesky.Factorize(covariance) || !finite(cholesky.LogDet()) {
		return nil
	}
	g := &gaussian{Mean: mean, LogDet: cholesky.LogDet() / 2}
	upper := cholesky.RawU()
	for i := range mean {
		for j := range i + 1 {
			g.Factor = append(g.Factor, upper.At(j, i))
		}
	}
	return g
}

func (g *gaussian) row(i int) []float64 { return g.Factor[i*(i+1)/2:][:i+1] }

// lower returns L as a matrix.
func (g *gaussian) lower() *mat.Dense {
	l := mat.NewDense(len(g.Mean), len(g.Mean), nil)
	for i := range g.Mean {
		copy(l.RawRowView(i), g.row(i))
	}
	return l
}

// scaled returns the gaussian with every width multiplied by the factor.
func (g *gaussian) scaled(factor float64) *gaussian {
	wider := floats.ScaleTo(make([]float64, len(g.Factor)), factor, g.Factor)
	return &gaussian{g.Mean, wider, g.LogDet + float64(len(g.Mean))*math.Log(factor)}
}

// solve stores L⁻¹(z − origin) in y, and returns its squared length.
func (g *gaussian) solve(y, z, origin []float64) (squared float64) {
	for i := range y {
		row := g.row(i)
		y[i] = (z[i] - origin[i] - linalg.Dot(row[:i], y)) / row[i]
		squared += y[i] * y[i]
	}
	return squared
}

// whiten stores the frame's coordinates of z in y, and returns |y|².
func (g *gaussian) whiten(y, z []float64) float64 { return g.solve(y, z, g.Mean) }

// offset stores origin + L y in z.
func (g *gaussian) offset(z, origin, y []float64) {
	for i := range z {
		z[i] = origin[i] + linalg.Dot(g.row(i), y)
	}
}

// colour undoes whiten.
func (g *gaussian) colour(z, y []float64) { g.offset(z, g.Mean, y) }

// pull adds Lᵀ grad, a gradient along z as one along y, to dst.
func (g *gaussian) pull(dst, grad []float64) {
	for i, slope := range grad {
		row := g.row(i)
		head := dst[:len(row)]
		for j, l := range row {
			head[j] += slope * l
		}
	}
}

// student is the Student-t shape that proposals give to a gaussian, so that
// their tails are heavier than the target's.
type student struct{ dim, freedom, logNorm float64 }

// newStudent lets the degrees of freedom grow with the dimension, which keeps
// the overlap with a normal of the same scale from shrinking.
func newStudent(dim int) student {
	d := float64(dim)
	freedom := d + 3
	above, _ := math.Lgamma((freedom + d) / 2)
	below, _ := math.Lgamma(freedom / 2)
	return student{d, freedom, above - below - d/2*math.Log(freedom*math.Pi)}
}

// logDensity is that of y, given |y|².
func (s student) logDensity(squared float64) float64 {
	return s.logNorm - (s.freedom+s.dim)/2*math.Log(1+squared/s.freedom)
}

// scale draws the factor that turns a unit normal into this distribution.
func (s student) scale(src *rand.Rand) float64 {
	return math.Sqrt(s.freedom / distuv.ChiSquared{K: s.freedom, Src: src}.Rand())
}

// scaleGiven draws that factor given the |y|² that it led to.
func (s student) scaleGiven(squared float64, src *rand.Rand) float64 {
	return math.Sqrt((s.freedom + squared) / distuv.ChiSquared{K: s.freedom + s.dim, Src: src}.Rand())
}

// A mixture is a normalised density of Student-t parts.
type mixture struct {
	Parts      []*gaussian
	LogWeights []float64
}

// maxParts bounds the parts of a fitted mixture, and so the modes that it can tell apart.
const maxParts = 32

// shares holds one number for each part of the largest mixture, that of a kernel's jumps.
type shares [2*maxParts + 1 + maxFound]float64

// logDensity returns the mixture's log density at z, and stores in logShares
// how much of it is due to each part. It overwrites y.
func (m *mixture) logDensity(logShares *shares, shape student, y, z []float64) float64 {
	terms := logShares[:len(m.Parts)]
	for k, part := range m.Parts {
		terms[k] = m.LogWeights[k] - part.LogDet + shape.logDensity(part.whiten(y, z))
	}
	total := floats.LogSumExp(terms)
	floats.AddConst(-total, terms)
	return total
}

// draw stores a draw in z. It overwrites y.
func (m *mixture) draw(w *worker, shape student, y, z []float64) {
	w.normal(y)
	floats.Scale(shape.scale(w.rand), y)
	m.Parts[pick(m.LogWeights, w.rand)].colour(z, y)
}

// defended returns the mixture with a broad part added, for what the fit missed.
func (m *mixture) defended(whole *gaussian) *mixture {
	const share = 0.1
	// About ten times the volume, and at least a fifth wider.
	broad := whole.scaled(max(1.2, math.Pow(10, 1/float64(len(whole.Mean)+1))))
	d := &mixture{[]*gaussian{broad}, []float64{math.Log(share)}}
	for k, part := range m.Parts {
		d.Parts, d.LogWeights = append(d.Parts, part), append(d.LogWeights, m.LogWeights[k]+math.Log(1-share))
	}
	return d
}

// include adds another mixture's parts, with their weights times a factor, and normalises.
func (m *mixture) include(other mixture, factor float64) {
	for k, part := range other.Parts {
		m.Parts, m.LogWeights = append(m.Parts, part), append(m.LogWeights, other.LogWeights[k]+math.Log(factor))
	}
	floats.AddConst(-floats.LogSumExp(m.LogWeights), m.LogWeights)
}

// pick draws an index with the given log probabilities.
func pick(logProbabilities []float64, src *rand.Rand) int {
	u := src.Float64()
	for k, logP := range logProbabilities {
		if u -= math.Exp(logP); u < 0 {
			return k
		}
	}
	return len(logProbabilities) - 1
}
