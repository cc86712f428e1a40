package likelihood

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/process"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/simd"
)

// Shared describes errors that hold Gaussian processes of low rank, with inferred sizes.
type Shared struct {
	Processes []*process.Grid
	// Fixed holds their amplitude and then their lengths, where those are not inferred.
	// Places gives the index of each among the sizes of a point, or −1 if it is fixed.
	Fixed  []float64
	Places []int
	// Rest returns the remaining covariance, given the values of the sizes on which it depends.
	// Those have RestRanges, and RestPlaces among a point's sizes.
	Rest       func(sizes []float64) covariance.Matrix
	RestRanges []Size
	RestPlaces []int
}

// marginal integrates Gaussian weights w out of the density N(r; Uw, Σ). They are the values at
// the processes' nodes, and the errors of an emulator's components. With their prior precision P,
//
//	A = P + UᵀΣ⁻¹U,   ŵ = A⁻¹ UᵀΣ⁻¹r,   ln L = ln N(r; Uŵ, Σ) − ½ ŵᵀPŵ − ½ ln |A| + ½ ln |P|.
//
// Only P depends on the amplitude and the lengths, so a step factors A and nothing of the
// size of the data. If Σ has inferred sizes too, Σ⁻¹ is interpolated on a [grid] of them.
type marginal struct {
	Shared
	// nodes counts the weights of the processes, and weights all of them.
	nodes, weights int
	// vectors starts with the columns of U. Their products under Σ⁻¹ are all that a step needs.
	vectors [][]float64
	axes    []gridAxis
	tables  []func() *table
	solvers sync.Pool
}

// table holds what depends on Σ, at one node of the grid of its sizes.
type table struct {
	products []float64
	logNorm  float64
	whitener *covariance.Whitener // only for a direct model
}

type solver struct {
	*linalg.Cholesky[float64]
	panel []float64
}

// newMarginal follows the processes' columns by the others, of which the first few have weights.
// The model's own error joins Σ.
func newMarginal(s Shared, others [][]float64, uncertain int, own covariance.Matrix) *marginal {
	m := &marginal{Shared: s, vectors: slices.Concat(lists.Map(s.Processes, (*process.Grid).Basis)...)}
	m.nodes, m.weights, m.vectors = len(m.vectors), len(m.vectors)+uncertain, append(m.vectors, others...)
	m.solvers.New = func() any {
		return &solver{linalg.NewCholesky[float64](m.weights), make([]float64, linalg.Padded(m.weights)*simd.Lanes)}
	}
	var count int
	m.axes, count = newAxes(s.RestRanges, restSpacing)
	for index := range count {
		m.tables = append(m.tables, sync.OnceValue(func() *table {
			w, err := s.Rest(sizesAt(m.axes, index)).Plus(own).Whitener()
			if err != nil {
				return nil
			}
			white := linalg.Stack(m.vectors)
			w.ApplyRows(white)
			t := &table{products: linalg.Mul(white, white.T()).RawMatrix().Data, logNorm: w.LogNorm()}
			if others == nil {
				t.whitener = w
			}
			return t
		}))
	}
	return m
}

var restSpacing = spacings[2]

// share is a table's weight in the interpolation, with its derivatives along the sizes.
type share struct {
	*table
	index  int
	weight float64
	slopes [2]float64
}

// interpolate returns the tables around a point and their weighted sum, or nil if one cannot be factored.
func (m *marginal) interpolate(p *Point) (shares []share, sum table) {
	shares = []share{{weight: 1}}
	for a, axis := range m.axes {
		s, before := axis.stencil(p.Sizes[m.RestPlaces[a]], restSpacing.order), shares
		shares = make([]share, 0, len(before)*restSpacing.order)
		for _, b := range before {
			for i, w := range s.weight[:restSpacing.order] {
				next := share{nil, b.index*axis.nodes + s.first + i, b.weight * w, [2]float64{b.slopes[0] * w}}
				next.slopes[a] = b.weight * s.slope[i]
				shares = append(shares, next)
			}
		}
	}
	for i := range shares {
		if shares[i].table = m.tables[shares[i].index](); shares[i].table == nil {
			return nil, sum
		}
	}
	if len(shares) == 1 {
		return shares, *shares[0].table
	}
	sum.products = p.Take(len(shares[0].products))
	for _, s := range shares {
		floats.AddScaled(sum.products, s.weight, s.products)
		sum.logNorm += s.weight * s.logNorm
	}
	return shares, sum
}

// leastVariance is a component's least variance, beside the one with which the data
// determine it. Below it, the derivative along the variance would have no digits.
const leastVariance = 1e-8

// integrate overwrites b = UᵀΣ⁻¹r with ŵ, and returns the terms of ln L that follow the first.
// If p wants gradients, it adds those along the processes' sizes and the components' variances,
// and returns A⁻¹, as the corner of a square like the products.
func (m *marginal) integrate(p *Point, b, products, variance []float64, weight float64) (value float64, inverse []float64) {
	n, stride := m.weights, len(m.vectors)
	sizes, precision := p.Take(len(m.Places)), p.Take(n*n)
	for j, place := range m.Places {
		if sizes[j] = m.Fixed[j]; place >= 0 {
			sizes[j] = p.Sizes[place]
		}
	}
	priors, corner := make([]process.Prior, len(m.Processes)), 0
	for i, g := range m.Processes {
		priors[i] = g.Prior(max(sizes[0], leastAmplitude), sizes[1:], &p.Stack)
		priors[i].AddPrecision(precision[corner*(n+1):], n)
		value, corner = value+priors[i].LogDet/2, corner+g.Size()
	}
	for i := m.nodes; i < n; i++ {
		v := leastVariance / max(products[i*(stride+1)], leastVariance)
		if variance != nil {
			v = max(v, variance[i-m.nodes])
		}
		precision[i*(n+1)], value = 1/v, value-math.Log(v)/2
	}
	s := m.solvers.Get().(*solver)
	defer m.solvers.Put(s)
	if !s.Factorize(func(panel []float64, first int) {
		last := min(first+simd.Lanes, n)
		for i := range last {
			floats.AddTo(panel[i*simd.Lanes:][:last-first], precision[i*n:][first:last], products[i*stride:][first:last])
		}
	}) {
		return math.Inf(-1), nil
	}
	s.SolveVec(b, b, s.panel)
	value -= s.LogDet() / 2
	for i, w := range b {
		value -= w * floats.Dot(precision[i*n:][:n], b) / 2
	}
	if p.DMean == nil {
		return value, nil
	}

	inverse = p.Take(stride * stride)
	for first := 0; first < n; first += simd.Lanes {
		s.Inverse(first, s.panel)
		for i := first; i < n; i++ {
			for j := first; j < min(first+simd.Lanes, i+1); j++ {
				v := s.panel[i*simd.Lanes+j-first]
				inverse[i*stride+j], inverse[j*stride+i] = v, v
			}
		}
	}
	for c := range min(len(p.DVariance), n-m.nodes) {
		i := m.nodes + c
		own := precision[i*(n+1)]
		p.DVariance[c] += weight * own * (own*(b[i]*b[i]+inverse[i*(stride+1)]) - 1) / 2
	}
	moments, slopes := precision, p.Take(len(sizes)) // the mean of wwᵀ takes the precision's place
	for i, w := range b[:m.nodes] {
		floats.AddScaledTo(moments[i*n:][:n], inverse[i*stride:][:n], w, b)
	}
	corner = 0
	for _, prior := range priors {
		slopes[0] += prior.Gradient(slopes[1:], moments[corner*(n+1):], n, &p.Stack)
		corner += prior.Size()
	}
	for j, place := range m.Places {
		if place >= 0 {
			p.DSizes[place] += weight * slopes[j]
		}
	}
	return value, inverse
}

// leastAmplitude keeps the precision a number.
const leastAmplitude = 1e-100

// addRestGradient adds a table's part of the derivatives along the sizes of Σ, given
// the χ² of the last residual under it. That need not hold what the inverse stands for.
func (m *marginal) addRestGradient(p *Point, s share, chi2 float64, inverse []float64, weight float64) {
	if len(m.axes) == 0 {
		return
	}
	value := s.logNorm - (chi2+floats.Dot(inverse, s.products))/2
	for a, place := range m.RestPlaces {
		p.DSizes[place] += weight * s.slopes[a] * value
	}
}

// Cost estimates the multiply-adds of a density with shared processes. That of any other is negligible, and counts as 0.
func Cost(d Density) float64 {
	if m, isMarginal := d.(interface{ cost() float64 }); isMarginal {
		return m.cost()
	}
	return 0
}

// cost counts the factorisation, and the passes over the tables, which are far slower for their size.
func (m *marginal) cost() float64 {
	const perEntry = 100
	n, size := float64(m.weights), float64(len(m.vectors))
	return n*n*n/3 + perEntry*size*size*float64(1+len(m.axes))
}

// Costly reports whether a density takes longer than a usual emulator.
func Costly(d Density) bool {
	const manyWeights = 64
	m, isMarginal := d.(interface{ count() int })
	return isMarginal && m.count() > manyWeights
}

func (m *marginal) count() int { return m.weights }
