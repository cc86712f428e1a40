package process

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// axis is one side of a grid: x, or the controls together.
type axis struct {
	// levels are the distinct coordinates of the rows, and level gives each row's.
	levels [][]float64
	level  []int
	nodes  [][]float64
	// weights interpolate from the nodes to each level.
	weights [][]float64
}

// Nodes are placed for a process of placingLength. They are interpolated as one of
// interpolatingLength, which is nearly a spline, and so suits every length that they resolve.
const placingLength, interpolatingLength = 0.5, 2

func newAxis(points [][]float64) *axis {
	a := &axis{levels: slices.CompactFunc(slices.SortedFunc(slices.Values(points), slices.Compare), slices.Equal)}
	a.level = lists.Map(points, func(p []float64) int { i, _ := slices.BinarySearchFunc(a.levels, p, slices.Compare); return i })
	return a
}

func (a *axis) lengths(length float64) []float64 {
	return slices.Repeat([]float64{length}, len(a.levels[0]))
}

// candidates picks up to most levels, each where the ones before leave the most variance:
// a pivoted Cholesky factorisation. left holds the mean variance that remains after each.
func (a *axis) candidates(most int) (picked []int, left []float64) {
	variance, lengths := slices.Repeat([]float64{1}, len(a.levels)), a.lengths(placingLength)
	var factor [][]float64
	for len(picked) < most && floats.Max(variance) > Nugget {
		pivot := floats.MaxIdx(variance)
		column := lists.Map(a.levels, func(p []float64) float64 { return Correlation(p, a.levels[pivot], lengths) })
		for _, earlier := range factor {
			floats.AddScaled(column, -earlier[pivot], earlier)
		}
		floats.Scale(1/math.Sqrt(column[pivot]), column)
		for i, c := range column {
			variance[i] -= c * c
		}
		factor, picked, left = append(factor, column), append(picked, pivot), append(left, floats.Sum(variance)/float64(len(variance)))
	}
	return picked, left
}

// place makes some levels the nodes.
func (a *axis) place(picked []int) {
	a.nodes, a.weights = lists.Pick(a.levels, picked), make([][]float64, len(a.levels))
	lengths := a.lengths(interpolatingLength)
	lower := a.factor(lengths, new(scratch.Stack))
	for i, p := range a.levels {
		if node := slices.Index(picked, i); node >= 0 {
			a.weights[i] = make([]float64, len(picked))
			a.weights[i][node] = 1
		} else {
			a.weights[i] = a.loading(lower, p, lengths)
			linalg.SolveUpper(lower, a.weights[i])
		}
	}
}

// factor returns the Cholesky factor L of the nodes' correlations.
func (a *axis) factor(lengths []float64, s *scratch.Stack) *mat.Dense {
	lower := s.Matrix(new(mat.Dense), len(a.nodes), len(a.nodes))
	for i, p := range a.nodes {
		row := lower.RawRowView(i)
		for j, q := range a.nodes[:i] {
			row[j] = Correlation(p, q, lengths)
		}
		row[i] = 1 + Nugget
	}
	linalg.FactorLower(lower) // the nugget keeps it definite
	return lower
}

// loading returns L⁻¹k, where k holds a point's correlations with the nodes.
func (a *axis) loading(lower *mat.Dense, point, lengths []float64) []float64 {
	k := lists.Map(a.nodes, func(node []float64) float64 { return Correlation(point, node, lengths) })
	linalg.SolveLower(lower, k)
	return k
}

// precision returns the inverse of the nodes' correlations K, row after row, and its log determinant.
func (a *axis) precision(lengths []float64, s *scratch.Stack) (inverse []float64, logDet float64) {
	n, lower := len(a.nodes), a.factor(lengths, s)
	columns, inverse := s.Take(n*n), s.Take(n*n) // of L⁻¹
	for i := range n {
		column := columns[i*n:][:n]
		column[i] = 1 / lower.At(i, i)
		for j := i + 1; j < n; j++ {
			row := lower.RawRowView(j)
			column[j] = -linalg.Dot(column[i:j], row[i:]) / row[j]
		}
		for j := range i + 1 {
			v := linalg.Dot(column[i:], columns[j*n+i:])
			inverse[i*n+j], inverse[j*n+i] = v, v
		}
	}
	return inverse, -linalg.LogDet(lower)
}

// addGradient adds to dst the derivatives along the lengths of ½ count ln |P| − ½ ⟨P, T⟩,
// where P is the precision. They are ½ ⟨∂K, P T P − count P⟩.
func (a *axis) addGradient(dst, lengths, precision, t []float64, count int, s *scratch.Stack) {
	n := len(a.nodes)
	product := s.Take(n)
	for i, p := range a.nodes {
		for j := range product {
			product[j] = floats.Dot(precision[i*n:][:n], t[j*n:][:n])
		}
		for j, q := range a.nodes[:i] { // the diagonal of K is constant
			weight := (floats.Dot(product, precision[j*n:][:n]) - float64(count)*precision[i*n+j]) * Correlation(p, q, lengths)
			for c, length := range lengths {
				_, logSlope := Matern(p[c]-q[c], length)
				dst[c] += weight * logSlope
			}
		}
	}
}
