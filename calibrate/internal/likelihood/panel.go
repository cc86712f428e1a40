package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

const lanes = simd.Lanes

// Panel is a [Point] for 16 points at once. Each slice has a row of 16 numbers for each component.
type Panel struct {
	Mean, DMean         []float64
	Variance, DVariance []float64 // nil when the means are taken as exact
	LogDensity          [lanes]float64
	scratch.Stack
}

// maxPanelComponents keeps the matrices of 16 points within the L2 cache.
const maxPanelComponents = 64

// PanelDensity is a [projection] on the vector kernels, with one point in each lane. It writes the
// density as an integral over the errors u of the components, with A = S⁻¹ + RᵀR and e = t − R z:
//
//	u = A⁻¹Rᵀe,   ln L = constant − ½ |e − R u|² − ½ uᵀS⁻¹u − ½ ln |A S|.
//
// That needs no product with S at each point. It loses more digits, so it serves only approximations.
type PanelDensity struct {
	r, transposed simd.Strided[float64]
	// target is t, and gram the start of what [PanelDensity.solve] eliminates, both repeated in every lane.
	target, gram []float64
	constant     float64
	k            int
}

// ForPanels returns a density without nuisances in that form, or nil if it has none.
func ForPanels(d Density) *PanelDensity {
	g, ok := d.(*projection)
	if !ok || g.r == nil || g.k > maxPanelComponents {
		return nil
	}
	r := linalg.Stack(g.r)
	p := &PanelDensity{r: linalg.Strided(r), transposed: linalg.Strided(r.T()), constant: g.constant, k: g.k}
	var gram mat.Dense
	gram.Mul(r.T(), r)
	repeat := func(panel *[]float64, values ...float64) {
		for _, v := range values {
			for range lanes {
				*panel = append(*panel, v)
			}
		}
	}
	repeat(&p.target, g.target...)
	for j := range g.k {
		repeat(&p.gram, gram.RawRowView(j)[j:g.k]...)
		repeat(&p.gram, append(make([]float64, 1+j), 1)...)
	}
	return p
}

// Evaluate sets the panel's log densities and their gradients.
func (g *PanelDensity) Evaluate(p *Panel) {
	defer p.Release(p.Mark())
	e, squares := p.Take(len(g.target)), p.Take(lanes)
	copy(e, g.target)
	simd.Product(simd.Subtract, e, g.r, p.Mean)
	clear(p.LogDensity[:])
	if p.Variance != nil {
		g.integrateErrors(p, e)
	}
	simd.Product(simd.Set, p.DMean, g.transposed, e)
	linalg.SumSquares(squares, e, e)
	for l, square := range squares {
		p.LogDensity[l] += g.constant - square/2
	}
	if p.Variance != nil { // ∂ ln L/∂S_c = ½ (∂ ln L/∂z_c)² − ½ (1 − A⁻¹_cc/S_c)/S_c
		for i, slope := range p.DMean[:g.k*lanes] {
			p.DVariance[i] += slope * slope / 2
		}
	}
}

// integrateErrors takes R u from e, and starts the log densities and DVariance with their terms in S.
func (g *PanelDensity) integrateErrors(p *Panel, e []float64) {
	size, stride := g.k*lanes, (g.k+2)*lanes
	columns, precisions, u := p.TakeCopy(g.gram), p.Take(size), p.Take(size)
	simd.Product(simd.Set, u, g.transposed, e)
	for j := range g.k {
		column, own := columns[j*stride:], precisions[j*lanes:][:lanes]
		for l, v := range p.Variance[j*lanes:][:lanes] {
			own[l] = 1 / v
			column[l] += own[l]
		}
		copy(column[(g.k-j)*lanes:][:lanes], u[j*lanes:])
	}
	clear(u)
	diagonal := p.Take(size)
	g.solve(columns, u, diagonal, &p.Stack)
	simd.Product(simd.Subtract, e, g.r, u)
	for l := range lanes {
		const safe = 1e100 // a logarithm is dear, so the factors of |A S|, all above 1, are multiplied up
		sum, product := 0.0, 1.0
		for j := range g.k {
			i := j*lanes + l
			sum += u[i] * u[i] * precisions[i]
			p.DVariance[i] = (diagonal[i]*precisions[i] - 1) * precisions[i] / 2
			if product *= columns[j*stride+l] * p.Variance[i]; product > safe {
				sum, product = sum+math.Log(product), 1
			}
		}
		p.LogDensity[l] = -(sum + math.Log(product)) / 2
	}
}

// solve stores A⁻¹b in u and the diagonal of A⁻¹ in diagonal, which start as zeros, by A = L D Lᵀ. Each of the columns
// has k + 2 rows: column j of A from its diagonal down, b_j, and row j of the identity up to its
// diagonal. Elimination turns those into column j of L D, (L⁻¹b)_j, and row j of L⁻¹.
func (g *PanelDensity) solve(columns, u, diagonal []float64, s *scratch.Stack) {
	stride := (g.k + 2) * lanes
	reciprocal, factors, squares := s.Take(lanes), s.Take(stride), s.Take(g.k*lanes)
	for j := range g.k {
		column, below := columns[j*stride:][:stride], (g.k-j)*lanes
		for l, pivot := range column[:lanes] {
			reciprocal[l] = -1 / pivot
		}
		clear(factors[:below+lanes])
		simd.AddScaledColumns(factors[:below+lanes], column, reciprocal)
		for gap := lanes; gap < below; gap += lanes {
			simd.AddScaledColumns(columns[(j+gap/lanes)*stride:][:stride-gap], column[gap:], factors[gap:])
		}
		inverse := column[below+lanes:]
		simd.AddScaledColumns(u[:len(inverse)], inverse, factors[below:])
		simd.Multiply(squares[:len(inverse)], inverse, inverse)
		simd.AddScaledColumns(diagonal[:len(inverse)], squares, reciprocal)
	}
	floats.Scale(-1, u)
	floats.Scale(-1, diagonal)
}
