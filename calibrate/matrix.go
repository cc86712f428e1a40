package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
)

var log2Pi = math.Log(2 * math.Pi)

// pivotLimit is the least share of a row's variance that the rows before it
// must leave unexplained. A smaller one is the rounding error of zero.
const pivotLimit = 1e-13

// stripe is the number of rows that are eliminated together, by one matrix product.
const stripe = 64

// cholesky overwrites the lower triangle of a with L, where L Lᵀ = a. It
// returns the first row at which a is not positive definite, or −1.
func cholesky(a *mat.Dense) int {
	raw := a.RawMatrix()
	for from := 0; from < raw.Rows; from += stripe {
		to := min(from+stripe, raw.Rows)
		if from > 0 {
			solveRows(a, view(a, from, to, 0, from))
		}
		for i := from; i < to; i++ {
			row := raw.Data[i*raw.Stride:][:i+1]
			for j := from; j < i; j++ {
				above := raw.Data[j*raw.Stride:][:j+1]
				row[j] = (row[j] - linalg.Dot(above[:j], row)) / above[j]
			}
			pivot := row[i] - linalg.Dot(row[:i], row)
			if !(pivot > pivotLimit*row[i]) {
				return i
			}
			row[i] = math.Sqrt(pivot)
		}
	}
	return -1
}

// solveRows is [solveLower] for every row of x.
func solveRows(l, x *mat.Dense) {
	count, n := x.Dims()
	for from := 0; from < n; from += stripe {
		to := min(from+stripe, n)
		part, corner := view(x, 0, count, from, to), view(l, from, to, from, to)
		if from > 0 {
			part.Sub(part, linalg.Mul(view(x, 0, count, 0, from), view(l, from, to, 0, from).T()))
		}
		for i := range count {
			solveLower(corner, part.RawRowView(i))
		}
	}
}

func view(a *mat.Dense, top, bottom, left, right int) *mat.Dense {
	return a.Slice(top, bottom, left, right).(*mat.Dense)
}

// solveLower overwrites x with L⁻¹x, for the leading len(x) rows of L.
func solveLower(l *mat.Dense, x []float64) {
	raw := l.RawMatrix()
	for i := range x {
		row := raw.Data[i*raw.Stride:][:i+1]
		x[i] = (x[i] - linalg.Dot(row[:i], x)) / row[i]
	}
}

// solveUpper overwrites x with L⁻ᵀx.
func solveUpper(l *mat.Dense, x []float64) {
	raw := l.RawMatrix()
	for i := len(x) - 1; i >= 0; i-- {
		row := raw.Data[i*raw.Stride:][:i+1]
		x[i] /= row[i]
		addScaled(x, -x[i], row[:i])
	}
}

// addScaled runs over the length of a, and is inlined like [linalg.Dot].
func addScaled(dst []float64, weight float64, a []float64) {
	dst = dst[:len(a)]
	for i, x := range a {
		dst[i] += weight * x
	}
}

// logDet returns ln |L Lᵀ|. It multiplies the pivots while that is safe,
// because a logarithm costs as much as a row of a small factorisation.
func logDet(l *mat.Dense) float64 {
	const safe = 1e100
	raw, sum, product := l.RawMatrix(), 0.0, 1.0
	for i := range raw.Rows {
		if product *= raw.Data[i*raw.Stride+i]; product > safe || product < 1/safe {
			sum, product = sum+math.Log(product), 1
		}
	}
	return 2 * (sum + math.Log(product))
}

// gram returns a aᵀ.
func gram(a *mat.Dense) *mat.Dense { return linalg.Mul(a, a.T()) }

// stack copies vectors of one length into the rows of a new matrix.
func stack(vectors [][]float64) *mat.Dense {
	return mat.NewDense(len(vectors), len(vectors[0]), slices.Concat(vectors...))
}

func addIdentity(a *mat.Dense) {
	for i := range rows(a) {
		a.RawRowView(i)[i]++
	}
}

// sqrt0 is the square root of a variance that rounding may have made negative.
func sqrt0(variance float64) float64 { return math.Sqrt(max(0, variance)) }
