package likelihood

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

// projection is the density N(y; c + Vᵀz, Σ + Vᵀ S V) of m observables, for k
// components z with variances S, at a cost that does not depend on m.
//
// Whiten by W, with WᵀW = Σ⁻¹, and factor W Vᵀ = Q R, where Q has p ≤ min(m, k)
// orthonormal columns. With t = Qᵀ W (y − c) and M = I + R S Rᵀ, exactly,
//
//	ln L = constant − ½ (t − R z)ᵀ M⁻¹ (t − R z) − ½ ln |M|,
//	constant = −½ |W (y − c) − Q t|² − ½ ln |2π Σ|.
//
// A normalisation's factor f adds (f − 1)(c + Vᵀz) on its class of observables,
// which is k + 1 further components without a variance.
type projection struct {
	r        [][]float64 // p rows; row i is zero before column i
	target   []float64   // t
	constant float64
	// uncertain counts the rows of R that involve the k true components. M is
	// the identity beyond them.
	k, uncertain int
	// packed has those rows again, if they are more than packedRows.
	packed *linalg.Trapezoid
}

// packedRows is about where the vector kernels overtake plain loops.
const packedRows = 40

// dependent is the share of a vector's length below which what the vectors
// before it leave of it is rounding error.
const dependent = 1e-13

// project takes the whitened vectors, of which the first k can have a variance,
// and the whitened y − c. It overwrites both.
func project(vectors [][]float64, residual []float64, k int, logNorm float64) *projection {
	p := &projection{k: k}
	var q [][]float64
	// Gram-Schmidt done twice is orthogonal to rounding, and skips dependent vectors.
	orthogonalise := func(v []float64) []float64 {
		along := make([]float64, len(q))
		for range 2 {
			for i, unit := range q {
				x := floats.Dot(unit, v)
				floats.AddScaled(v, -x, unit)
				along[i] += x
			}
		}
		return along
	}
	for c, v := range vectors {
		before := floats.Norm(v, 2)
		for i, x := range orthogonalise(v) {
			p.r[i][c] = x
		}
		if left := floats.Norm(v, 2); left > dependent*before && len(q) < len(v) {
			floats.Scale(1/left, v)
			q, p.r = append(q, v), append(p.r, make([]float64, len(vectors)))
			p.r[len(q)-1][c] = left
		}
		if c < k {
			p.uncertain = len(q)
		}
	}
	if p.uncertain > packedRows {
		p.packed = linalg.NewTrapezoid(p.r[:p.uncertain], k)
	}
	p.target = orthogonalise(residual)
	p.constant = logNorm - floats.Dot(residual, residual)/2
	return p
}

func (g *projection) LogDensity(p *Point, weight float64) float64 {
	defer p.Release(p.Mark())
	value, _ := g.evaluate(p, extend(p, p.Mean), weight)
	return value
}

// evaluate is LogDensity at the extended components z. If p wants gradients, it
// also returns the one along z.
func (g *projection) evaluate(p *Point, z []float64, weight float64) (value float64, dz []float64) {
	e := g.residual(p, z)
	value = g.constant
	var l *mat.Dense
	if p.Variance != nil && g.uncertain > 0 {
		if l = g.factor(p, p.Variance); l == nil {
			return math.Inf(-1), nil
		}
		linalg.SolveLower(l, e[:g.uncertain])
		value -= linalg.LogDet(l) / 2
	}
	value -= linalg.Dot(e, e) / 2
	if p.DMean != nil {
		if l != nil {
			linalg.SolveUpper(l, e[:g.uncertain])
		}
		dz = p.Take(len(z)) // Rᵀ M⁻¹ (t − R z)
		for i, row := range g.r {
			linalg.AddScaled(dz[i:], e[i], row[i:])
		}
		contract(p, dz, weight)
		if l != nil {
			g.varianceGradient(p, l, dz, weight)
		}
	}
	return value, dz
}

// residual returns t − R z.
func (g *projection) residual(p *Point, z []float64) []float64 {
	e := p.Take(len(g.r))
	for i, row := range g.r {
		e[i] = g.target[i] - linalg.Dot(row[i:], z[i:])
	}
	return e
}

// factor returns the Cholesky factor of M, or nil if the variances are not numbers.
func (g *projection) factor(p *Point, variance []float64) *mat.Dense {
	m, weighted := p.Matrix(&p.square, g.uncertain, g.uncertain), p.Take(g.k)
	if g.packed != nil {
		if !g.packed.Factor(m, variance) {
			return nil
		}
		return m
	}
	for i, row := range g.r[:g.uncertain] {
		for c := i; c < g.k; c++ {
			weighted[c] = row[c] * variance[c]
		}
		dst := m.RawRowView(i)
		for j, other := range g.r[:i+1] {
			dst[j] = linalg.Dot(weighted[i:], other[i:g.k])
		}
		dst[i]++
	}
	if linalg.FactorLower(m) >= 0 {
		return nil
	}
	return m
}

// varianceGradient adds ∂ ln L/∂S_c = ½ (∂ ln L/∂z_c)² − ½ (Rᵀ M⁻¹ R)_cc.
func (g *projection) varianceGradient(p *Point, l *mat.Dense, dz []float64, weight float64) {
	column, norms := p.Take(g.uncertain), p.Take(g.k)
	if g.packed != nil && p.DVariance != nil {
		g.packed.SolvedNorms(norms, l)
	}
	for c := range min(len(p.DVariance), g.k) {
		if g.packed == nil {
			for i := range column {
				column[i] = g.r[i][c]
			}
			linalg.SolveLower(l, column)
			norms[c] = linalg.Dot(column, column)
		}
		p.DVariance[c] += weight * (dz[c]*dz[c] - norms[c]) / 2
	}
}

// size returns about how many numbers it keeps in memory.
func (g *projection) size() int {
	const headers = 16 // of the struct and its slices
	if g.r == nil {
		return headers
	}
	if g.packed != nil {
		return headers + 3*len(g.r)*len(g.r[0])
	}
	return headers + len(g.r)*len(g.r[0])
}

// Frozen whitens by M once, which leaves a triangular least-squares problem.
func (g *projection) Frozen(variance []float64) Density {
	if g.uncertain == 0 || variance == nil {
		return g
	}
	l := g.factor(new(Point), variance)
	if l == nil {
		return g
	}
	vectors := make([][]float64, len(g.r[0]))
	for c := range vectors {
		for _, row := range g.r {
			vectors[c] = append(vectors[c], row[c])
		}
		linalg.SolveLower(l, vectors[c][:g.uncertain])
	}
	target := slices.Clone(g.target)
	linalg.SolveLower(l, target[:g.uncertain])
	return project(vectors, target, 0, g.constant-linalg.LogDet(l)/2)
}

// SquaredDistance compares the data only along the components, which are
// sufficient statistics.
func (g *projection) SquaredDistance(p *Point, random *rand.Rand) float64 {
	return noisyNorm(g.residual(p, extend(p, p.Draw(random))), random)
}

// extend returns z followed, for each factor f, by (f − 1) z and f − 1.
func extend(p *Point, z []float64) []float64 {
	if len(p.Factors) == 0 {
		return z
	}
	k := len(z)
	extended := p.Take(k + len(p.Factors)*(k+1))
	copy(extended, z)
	for c, f := range p.Factors {
		part := extended[k+c*(k+1):]
		floats.ScaleTo(part[:k], f-1, z)
		part[k] = f - 1
	}
	return extended
}

// contract carries a gradient along the extended components back to p.
func contract(p *Point, dz []float64, weight float64) {
	k := len(p.Mean)
	linalg.AddScaled(p.DMean, weight, dz[:k])
	for c, f := range p.Factors {
		part := dz[k+c*(k+1):]
		linalg.AddScaled(p.DMean, weight*(f-1), part[:k])
		p.DFactors[c] += weight * (linalg.Dot(part[:k], p.Mean) + part[k])
	}
}
