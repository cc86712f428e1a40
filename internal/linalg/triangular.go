package linalg

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// pivotLimit is the least share of a row's variance that the rows before it
// must leave unexplained. A smaller one is the rounding error of zero.
const pivotLimit = 1e-13

// stripe is the number of rows that are eliminated together, by one matrix product.
const stripe = 64

// FactorLower overwrites the lower triangle of a with L, where L Lᵀ = a. It
// returns the first row at which a is not positive definite, or −1.
//
// It works in place and allocates nothing up to 64 rows, which suits the small
// matrices that a likelihood factors at every point. [Cholesky] is faster on the
// hundreds of rows of a Gaussian process, but pads to 16 and packs its input.
func FactorLower(a *mat.Dense) int {
	raw := a.RawMatrix()
	for from := 0; from < raw.Rows; from += stripe {
		to := min(from+stripe, raw.Rows)
		if from > 0 {
			SolveRows(a, View(a, from, to, 0, from))
		}
		for i := from; i < to; i++ {
			row := raw.Data[i*raw.Stride:][:i+1]
			for j := from; j < i; j++ {
				above := raw.Data[j*raw.Stride:][:j+1]
				row[j] = (row[j] - Dot(above[:j], row)) / above[j]
			}
			pivot := row[i] - Dot(row[:i], row)
			if !(pivot > pivotLimit*row[i]) {
				return i
			}
			row[i] = math.Sqrt(pivot)
		}
	}
	return -1
}

// SolveRows is [SolveLower] for every row of x.
func SolveRows(l, x *mat.Dense) {
	count, n := x.Dims()
	for from := 0; from < n; from += stripe {
		to := min(from+stripe, n)
		part, corner := View(x, 0, count, from, to), View(l, from, to, from, to)
		if from > 0 {
			part.Sub(part, Mul(View(x, 0, count, 0, from), View(l, from, to, 0, from).T()))
		}
		for i := range count {
			SolveLower(corner, part.RawRowView(i))
		}
	}
}

// SolveLower overwrites x with L⁻¹x, for the leading len(x) rows of L.
func SolveLower(l *mat.Dense, x []float64) {
	raw := l.RawMatrix()
	for i := range x {
		row := raw.Data[i*raw.Stride:][:i+1]
		x[i] = (x[i] - Dot(row[:i], x)) / row[i]
	}
}

// SolveUpper overwrites x with L⁻ᵀx.
func SolveUpper(l *mat.Dense, x []float64) {
	raw := l.RawMatrix()
	for i := len(x) - 1; i >= 0; i-- {
		row := raw.Data[i*raw.Stride:][:i+1]
		x[i] /= row[i]
		AddScaled(x, -x[i], row[:i])
	}
}

// LogDet returns ln |L Lᵀ|. It multiplies the pivots while that is safe,
// because a logarithm costs as much as a row of a small factorisation.
func LogDet(l *mat.Dense) float64 {
	const safe = 1e100
	raw, sum, product := l.RawMatrix(), 0.0, 1.0
	for i := range raw.Rows {
		if product *= raw.Data[i*raw.Stride+i]; product > safe || product < 1/safe {
			sum, product = sum+math.Log(product), 1
		}
	}
	return 2 * (sum + math.Log(product))
}
