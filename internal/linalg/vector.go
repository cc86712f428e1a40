package linalg

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/simd"
)

// Dot runs over the length of a. The compiler inlines it, which on short vectors
// is worth more than gonum's assembly.
func Dot[T simd.Float](a, b []T) (sum T) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// AddScaled adds weight × a to dst, over the length of a. It is inlined like [Dot].
func AddScaled[T simd.Float](dst []float64, weight float64, a []T) {
	dst = dst[:len(a)]
	for i, x := range a {
		dst[i] += weight * float64(x)
	}
}

// Convert stores a in dst, at the precision of dst.
func Convert[To, From simd.Float](dst []To, a []From) {
	dst = dst[:len(a)]
	for i, x := range a {
		dst[i] = To(x)
	}
}

// ColumnMeans returns the mean of each column.
func ColumnMeans(m *mat.Dense) []float64 {
	rows, columns := m.Dims()
	means := make([]float64, columns)
	for i := range rows {
		floats.AddScaled(means, 1/float64(rows), m.RawRowView(i))
	}
	return means
}
