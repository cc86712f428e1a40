package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/pca"
)

// squared returns the squares of the elements of m.
func squared(m *mat.Dense) *mat.Dense {
	var squares mat.Dense
	squares.MulElem(m, m)
	return &squares
}

func centreColumns(m *mat.Dense) {
	means := linalg.ColumnMeans(m)
	for i := range linalg.Rows(m) {
		floats.Sub(m.RawRowView(i), means)
	}
}

// perColumn returns f of each column of m, on all cores. f may modify the column.
func perColumn[T any](m *mat.Dense, f func(j int, column []float64) T) []T {
	rows, columns := m.Dims()
	results := make([]T, columns)
	parallel.Chunks(columns, 16, func(from, to int) {
		column := make([]float64, rows)
		for j := from; j < to; j++ {
			results[j] = f(j, mat.Col(column, j, m))
		}
	})
	return results
}

// upperDecile sorts the values, and returns their quantile 0.9.
func upperDecile(values []float64) float64 {
	slices.Sort(values)
	return numeric.Quantile(values, 0.9)
}

// robustMoments returns the median, and the sd of a normal distribution with the same central 80%.
func robustMoments(values []float64) (centre, spread float64) {
	const central80 = 2.563
	sorted := slices.Sorted(slices.Values(values))
	return numeric.Quantile(sorted, 0.5), (numeric.Quantile(sorted, 0.9) - numeric.Quantile(sorted, 0.1)) / central80
}

// diagonal returns that of the covariance FᵀF + diag(independent), given the rows of F.
func diagonal(factor [][]float64, independent []float64) []float64 {
	sum := slices.Clone(independent)
	for _, row := range factor {
		for j, v := range row {
			sum[j] += v * v
		}
	}
	return sum
}

func inverseOrZero(x float64) float64 {
	if x > 0 {
		return 1 / x
	}
	return 0
}

// spreads returns the sd of each column, about its own mean and over n.
func spreads(y *mat.Dense) []float64 {
	n := float64(y.RawMatrix().Rows)
	_, sds := pca.Moments(y)
	floats.Scale(math.Sqrt((n-1)/n), sds)
	return sds
}

func meanOf(m *mat.Dense) float64 { return stat.Mean(m.RawMatrix().Data, nil) }

func reshaped(m *mat.Dense, rows, columns int) *mat.Dense {
	m.Reset()
	m.ReuseAs(rows, columns)
	return m
}
