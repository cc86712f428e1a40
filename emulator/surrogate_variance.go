package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/simd"
)

// varianceModel approximates the variances of components near some points:
//
//	ln v = a + Σⱼ tⱼ (bⱼ + cⱼ tⱼ),
//
// where tⱼ is a standardised input that levels off, which bounds v. A process's variance mostly
// grows with the distance from the runs' centre.
type varianceModel struct {
	mean, perSD  []float64
	coefficients *mat.Dense // a row (a, b₁ … b_d, c₁ … c_d) for each component

	terms, slopes, variances, weighted, byTerm []float64 // panels
}

// varianceTerms returns the number of coefficients of one component's model, for d inputs.
func varianceTerms(d int) int { return 1 + 2*d }

// levelling is where a coordinate levels off, in standard deviations.
const levelling = 5

func (m *varianceModel) coordinate(j int, u float64) (t, slope float64) {
	t = (u - m.mean[j]) * m.perSD[j]
	damping := 1 / math.Sqrt(1+t*t*(1.0/(levelling*levelling)))
	return t * damping, m.perSD[j] * damping * damping * damping
}

// fitVariances fits the logarithms by least squares, with a small ridge for coordinates that do not vary. It returns nil if that fails.
func fitVariances(x, variances *mat.Dense) *varianceModel {
	const ridge, noVariance = 0.01, 1e-80
	n, d := x.Dims()
	m := &varianceModel{mean: make([]float64, d), perSD: make([]float64, d)}
	terms := mat.NewDense(n, varianceTerms(d), nil)
	terms.SetCol(0, slices.Repeat([]float64{1}, n))
	for j := range d {
		column := mat.Col(nil, j, x)
		if floats.Min(column) < floats.Max(column) {
			m.mean[j], m.perSD[j] = stat.Mean(column, nil), 1/stat.StdDev(column, nil)
		}
		for i, u := range column {
			t, _ := m.coordinate(j, u)
			terms.Set(i, 1+j, t)
			terms.Set(i, 1+d+j, t*t)
		}
	}
	var logs mat.Dense
	logs.Apply(func(_, _ int, v float64) float64 { return math.Log(max(v, noVariance)) }, variances)
	normal := linalg.Mul(terms.T(), terms)
	for a := 1; a < varianceTerms(d); a++ {
		normal.RawRowView(a)[a] += ridge
	}
	if m.coefficients = linalg.Mul(logs.T(), terms); linalg.FactorLower(normal) >= 0 || !numeric.Finite(mat.Sum(m.coefficients)) {
		return nil
	}
	for _, row := range linalg.RowViews(m.coefficients) {
		linalg.SolveLower(normal, row)
		linalg.SolveUpper(normal, row)
	}
	return m.clone()
}

// clone returns the model for another goroutine. That of nil is nil.
func (m *varianceModel) clone() *varianceModel {
	if m == nil {
		return nil
	}
	k, terms := m.coefficients.Dims()
	return &varianceModel{
		mean: m.mean, perSD: m.perSD, coefficients: m.coefficients,
		terms: slices.Repeat([]float64{1}, terms*lanes), slopes: make([]float64, len(m.mean)*lanes),
		variances: make([]float64, linalg.Padded(k)*lanes), weighted: make([]float64, k*lanes), byTerm: make([]float64, terms*lanes),
	}
}

// at returns the panel of the variances at up to 16 rows of inputs. It is valid until the next call.
func (m *varianceModel) at(x *mat.Dense) []float64 {
	d := len(m.mean)
	for i := range linalg.Rows(x) {
		for j, u := range x.RawRowView(i) {
			m.terms[(1+j)*lanes+i], m.slopes[j*lanes+i] = m.coordinate(j, u)
		}
	}
	t, variances := m.terms[lanes:(1+d)*lanes], m.variances[:len(m.weighted)]
	simd.Multiply(m.terms[(1+d)*lanes:], t, t)
	clear(m.variances)
	simd.Product(simd.Set, variances, linalg.Strided(m.coefficients), m.terms)
	simd.Exp(m.variances)
	return variances
}

// addGradient adds the variances' gradients, weighted by a panel, to a panel with a row for each input.
func (m *varianceModel) addGradient(dst, weights []float64) {
	d := len(m.mean)
	simd.Multiply(m.weighted, weights, m.variances)
	simd.Product(simd.Set, m.byTerm, simd.Strided[float64]{Data: m.coefficients.RawMatrix().Data, RowStride: 1, ColStride: varianceTerms(d)}, m.weighted)
	t, linear, quadratic := m.terms[lanes:], m.byTerm[lanes:], m.byTerm[(1+d)*lanes:]
	for i, slope := range m.slopes {
		dst[i] += slope * (linear[i] + 2*t[i]*quadratic[i])
	}
}
