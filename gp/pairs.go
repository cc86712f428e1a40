package gp

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

const lanes = simd.Lanes

// With s the centred input in units of its length scale, a run is the row
// (−s²/2, 1, s₁ … s_d), followed during training by (s₁² … s_d²), and a point is
// the column (1, −s²/2, s₁ … s_d).
const (
	unitColumn  = 1
	inputColumn = 2
)

// scaled holds runs in that layout, padded to whole blocks with rows of zeros.
type scaled[T simd.Float] struct {
	inputs, stride int
	runs           []T
	centre         []float64
	perLength      []float64 // 1/length
}

func newScaled[T simd.Float](x *mat.Dense, centre []float64, withSquares bool) scaled[T] {
	n, d := x.Dims()
	s := scaled[T]{inputs: d, stride: inputColumn + d, centre: centre, perLength: make([]float64, d)}
	if withSquares {
		s.stride += d
	}
	s.runs = make([]T, linalg.Padded(n)*s.stride)
	return s
}

func (s *scaled[T]) setRuns(x *mat.Dense, lengths []float64) {
	for a, length := range lengths {
		s.perLength[a] = 1 / length
	}
	n, _ := x.Dims()
	for i := range n {
		row := s.runs[i*s.stride:][:s.stride]
		row[0], row[unitColumn] = s.scale(row[inputColumn:], 1, x.RawRowView(i)), 1
		for a := range row[inputColumn+s.inputs:] {
			row[inputColumn+s.inputs+a] = row[inputColumn+a] * row[inputColumn+a]
		}
	}
}

// scale stores a point's scaled inputs in dst, stride apart, and returns −s²/2.
func (s *scaled[T]) scale(dst []T, stride int, point []float64) T {
	var square float64
	for a, x := range point {
		v := (x - s.centre[a]) * s.perLength[a]
		dst[a*stride] = T(v)
		square += v * v
	}
	return T(-square / 2)
}

// columns returns the transposed runs, from one of their columns on.
func (s *scaled[T]) columns(first int) simd.Strided[T] {
	return simd.Strided[T]{Data: s.runs[first:], RowStride: 1, ColStride: s.stride}
}

// pairs sets runs against a panel of up to 16 points.
type pairs[T simd.Float] struct {
	scaled[T]
	points, scratch []T
}

// setPoints takes the rows of x from first as the points, and returns how many there are.
func (p *pairs[T]) setPoints(x *mat.Dense, first int) int {
	size := (inputColumn + p.inputs) * lanes
	p.points, p.scratch = resize(p.points, size), resize(p.scratch, size)
	n, _ := x.Dims()
	count := min(lanes, n-first)
	if count < lanes {
		clear(p.points)
	}
	for j := range count {
		p.points[j] = 1
		p.points[lanes+j] = p.scale(p.points[inputColumn*lanes+j:], lanes, x.RawRowView(first+j))
	}
	return count
}

// resize returns a slice of n elements of any value, reusing s if it can.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
