package predict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// Summary describes the prediction of one row.
type Summary struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
	Q05  float64 `json:"q05"`
	Q50  float64 `json:"q50"`
	Q95  float64 `json:"q95"`
	// Pull is (value − Mean)/√(SD² + σ²) for a row that has a value, and otherwise NaN.
	Pull float64 `json:"pull"`
	// Defined is the share of the draws that are numbers. The other figures leave out the rest.
	Defined float64 `json:"defined"`
}

// Summarise describes each column. Held-out values and their errors may be nil, or NaN for a row without.
func Summarise(draws *mat.Dense, values, sigma []float64) []Summary {
	return EachColumn(draws, func(j int, sorted []float64) Summary {
		s := Summary{
			Q05: numeric.Quantile(sorted, 0.05), Q50: numeric.Quantile(sorted, 0.5), Q95: numeric.Quantile(sorted, 0.95),
			Pull: math.NaN(), Defined: float64(len(sorted)) / float64(draws.RawMatrix().Rows),
		}
		floats.AddConst(-s.Q50, sorted) // so that a constant comes out exactly
		s.Mean, s.SD = stat.MeanStdDev(sorted, nil)
		if s.Mean += s.Q50; values == nil {
			return s
		}
		total := s.SD
		if sigma != nil && !math.IsNaN(sigma[j]) {
			total = math.Hypot(total, sigma[j])
		}
		if s.Pull = values[j] - s.Mean; s.Pull != 0 {
			s.Pull /= total
		}
		return s
	})
}

// Quantiles returns each column's quantiles at some probabilities.
func Quantiles(draws *mat.Dense, probabilities ...float64) [][]float64 {
	return EachColumn(draws, func(_ int, sorted []float64) []float64 {
		return lists.Map(probabilities, func(p float64) float64 { return numeric.Quantile(sorted, p) })
	})
}

// Above returns the probability that each column exceeds its own threshold. It is NaN where that is.
func Above(draws *mat.Dense, thresholds []float64) []float64 {
	return EachColumn(draws, func(j int, sorted []float64) float64 {
		if math.IsNaN(thresholds[j]) {
			return math.NaN()
		}
		return float64(floats.Count(func(y float64) bool { return y > thresholds[j] }, sorted)) / float64(len(sorted))
	})
}

// EachColumn applies f to the finite draws of each column, which it may overwrite.
func EachColumn[T any](draws *mat.Dense, f func(j int, sorted []float64) T) []T {
	results := make([]T, draws.RawMatrix().Cols)
	parallel.Each(len(results), func(j int) {
		column := numeric.KeepFinite(mat.Col(nil, j, draws))
		slices.Sort(column)
		results[j] = f(j, column)
	})
	return results
}
