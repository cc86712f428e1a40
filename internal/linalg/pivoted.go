package linalg

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// PivotedCholesky returns vectors l with Σ l lᵀ ≈ A, for a covariance A of which column
// stores one column in dst. Each step takes as its pivot the largest weighted variance
// that is left, and each vector vanishes at the pivots before its own. It stops after most
// steps, or once the weighted variances add up to tolerance. What is left of the diagonal
// overwrites it (Harbrecht, Peters and Schneider 2012).
func PivotedCholesky(diagonal, weights []float64, column func(dst []float64, j int), most int, tolerance float64) (vectors [][]float64, pivots []int) {
	const rounding = 1e-12 // of a variance, after the subtractions
	whole, weighted := slices.Clone(diagonal), make([]float64, len(diagonal))
	for len(pivots) < most && floats.Sum(floats.MulTo(weighted, weights, diagonal)) > tolerance {
		p, l := floats.MaxIdx(weighted), make([]float64, len(diagonal))
		column(l, p)
		for _, earlier := range vectors {
			floats.AddScaled(l, -earlier[p], earlier)
		}
		l[p] = diagonal[p]
		floats.Scale(1/math.Sqrt(diagonal[p]), l)
		for _, q := range pivots {
			l[q] = 0
		}
		for i, v := range l {
			if diagonal[i] -= v * v; diagonal[i] < rounding*whole[i] {
				diagonal[i] = 0
			}
		}
		vectors, pivots = append(vectors, l), append(pivots, p)
	}
	return vectors, pivots
}
