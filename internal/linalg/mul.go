package linalg

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/simd"
)

// tileRows is the height of the part of a product that one task computes. A
// tile's share of the left operand then fits the L2 cache.
const tileRows = 192

// Mul returns the product of two matrices, computed on all cores. Each is a
// *mat.Dense or the transpose of one.
func Mul(a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, columns := b.Dims()
	product := mat.NewDense(rows, columns, nil)
	AddMul(product, a, b)
	return product
}

// AddMul adds that product to dst, which may be neither operand.
func AddMul(dst *mat.Dense, a, b mat.Matrix) {
	rows, depth := a.Dims()
	inner, columns := b.Dims()
	if depth != inner {
		panic(mat.ErrShape)
	}
	left, right := Strided(a), Strided(b)
	packed := make([][]float64, Padded(columns)/lanes)
	parallel.Chunks(len(packed), Group, func(from, to int) {
		for p := from; p < to; p++ {
			packed[p] = make([]float64, depth*lanes)
			Pack(packed[p], offset(right, 0, p*lanes), min(lanes, columns-p*lanes))
		}
	})

	groups := (len(packed) + Group - 1) / Group
	parallel.Each((rows+tileRows-1)/tileRows*groups, func(task int) {
		top, first := task/groups*tileRows, task%groups*Group
		height := min(tileRows, rows-top)
		sums := NewPanels[float64](min(Group, len(packed)-first), height)
		for k := 0; k < depth; k += depthBlocks * lanes {
			for p, sum := range sums {
				simd.Product(simd.Add, sum, offset(left, top, k), packed[first+p][k*lanes:min(depth, k+depthBlocks*lanes)*lanes])
			}
		}
		for i := range height {
			for p, sum := range sums {
				row := dst.RawRowView(top + i)[(first+p)*lanes:]
				floats.Add(row[:min(lanes, len(row))], sum[i*lanes:][:min(lanes, len(row))])
			}
		}
	})
}

// Strided returns a *mat.Dense, or the transpose of one, as an operand of [simd.Product].
func Strided(m mat.Matrix) simd.Strided[float64] {
	if t, ok := m.(mat.Transpose); ok {
		s := Strided(t.Matrix)
		return simd.Strided[float64]{Data: s.Data, RowStride: s.ColStride, ColStride: s.RowStride}
	}
	raw := m.(*mat.Dense).RawMatrix()
	return simd.Strided[float64]{Data: raw.Data, RowStride: raw.Stride, ColStride: 1}
}

func offset(s simd.Strided[float64], row, column int) simd.Strided[float64] {
	s.Data = s.Data[row*s.RowStride+column*s.ColStride:]
	return s
}
