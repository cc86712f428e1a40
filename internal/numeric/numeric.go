// Package numeric holds the small numerical functions that several packages share.
package numeric

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Finite reports whether x is neither infinite nor NaN.
func Finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// NotFinite is the opposite of [Finite], for use with package slices.
func NotFinite(x float64) bool { return !Finite(x) }

// KeepFinite removes the values that are not finite, in place.
func KeepFinite(values []float64) []float64 { return slices.DeleteFunc(values, NotFinite) }

// Clamp returns the point of [low, high] that is nearest to x.
func Clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// Quantile interpolates linearly between order statistics, as NumPy and R do by
// default (Hyndman and Fan 1996, type 7). It is NaN for no values.
func Quantile(sorted []float64, p float64) float64 {
	return OrderStatistic(sorted, p*float64(len(sorted)-1))
}

// OrderStatistic returns the value of a fractional rank, counted from 0. A rank
// beyond either end gives the value at that end.
func OrderStatistic(sorted []float64, rank float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	whole, fraction := math.Modf(Clamp(rank, 0, float64(len(sorted)-1)))
	below := sorted[int(whole)]
	if fraction == 0 || math.IsInf(below, 0) {
		return below
	}
	return below + fraction*(sorted[int(whole)+1]-below)
}

// Median sorts the values, and returns their median.
func Median(values []float64) float64 {
	slices.Sort(values)
	return Quantile(values, 0.5)
}

// Golden returns the fractional part of i times the golden ratio. Any run of these
// numbers covers [0, 1) evenly, and they cannot fall into step with a cycle in i.
func Golden(i int) float64 {
	_, fraction := math.Modf(float64(i) * math.Phi)
	return fraction
}

// SpacedRows copies n rows of x, repeating some if it has too few. [Golden] spreads
// them, since the rows may cycle, as those of a chain's walkers do.
func SpacedRows(x *mat.Dense, n int) *mat.Dense {
	total, width := x.Dims()
	some := mat.NewDense(n, width, nil)
	for i := range n {
		some.SetRow(i, x.RawRowView(int(Golden(i)*float64(total))))
	}
	return some
}

// Thin returns x itself if it has at most n rows, and otherwise n [SpacedRows].
func Thin(x *mat.Dense, n int) *mat.Dense {
	if x.RawMatrix().Rows <= n {
		return x
	}
	return SpacedRows(x, n)
}
