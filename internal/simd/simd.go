// Package simd holds the few loops in which emucal spends its time, each as
// generated AVX2, AVX-512 and NEON assembly and as a plain Go twin for other CPUs.
//
// All of them work on panels. A panel is a row-major matrix of [Lanes] columns,
// held in one slice. Columns never mix, so a column's result does not depend on
// its neighbours. The levels agree to rounding, not to the bit.
//
// The best level that the CPU offers is used. GODEBUG=cpu.avx512f=off,
// cpu.avx2=off and cpu.asimd=off switch levels off.
package simd

//go:generate go run -C gen .

// Lanes is the number of columns of a panel, and Block the size of a square one.
const (
	Lanes = 16
	Block = Lanes * Lanes
)

// Float is an element of a panel.
type Float interface{ float32 | float64 }

// Strided is a matrix whose element (i, j) is Data[i·RowStride + j·ColStride].
type Strided[T Float] struct {
	Data                 []T
	RowStride, ColStride int
}

// Transposed returns the transpose of a panel as an operand of [Product].
func Transposed[T Float](panel []T) Strided[T] { return Strided[T]{panel, 1, Lanes} }

// Mode says what [Product] does with the old contents of its destination.
type Mode int

// The modes of [Product].
const (
	Set      Mode = iota // C = A·B
	Add                  // C += A·B
	Subtract             // C −= A·B
)

// Product stores, adds or subtracts A·B into C. The panels c and b give A its
// shape. A may overlap b, but not c.
func Product[T Float](mode Mode, c []T, a Strided[T], b []T) {
	rows, depth := len(c)/Lanes, len(b)/Lanes
	if rows > 0 && depth > 0 {
		_ = a.Data[(rows-1)*a.RowStride+(depth-1)*a.ColStride]
	}
	active[T]().product[mode](c, a.Data, a.RowStride, a.ColStride, b)
}

// SubstituteForward replaces the block x by U⁻ᵀx. The block u holds the upper
// triangle of U, with the reciprocals of the diagonal in place of the diagonal.
func SubstituteForward[T Float](x, u []T) { active[T]().forward(x[:Block], u[:Block]) }

// SubstituteBackward replaces the block x by U⁻¹x, with u as in [SubstituteForward].
func SubstituteBackward[T Float](x, u []T) { active[T]().backward(x[:Block], u[:Block]) }

// Multiply sets the panel dst to a·b, element by element. It may be either operand.
func Multiply[T Float](dst, a, b []T) { active[T]().multiply(dst, a[:len(dst)], b[:len(dst)]) }

// ScaleRows sets row i of the panel dst to weights[i] times row i of a, which it may be.
func ScaleRows[T Float](dst, a, weights []T) {
	active[T]().scaleRows(dst, a[:len(dst)], weights[:len(dst)/Lanes])
}

// AddScaledColumns adds weights[j] times column j of the panel a to that of dst.
func AddScaledColumns[T Float](dst, a, weights []T) {
	active[T]().addScaledColumns(dst, a[:len(dst)], weights[:Lanes])
}

// Exp replaces each element of a panel of whole blocks by its exponential. None
// may overflow. Results below e⁻²⁰⁰, or e⁻⁴⁰ in single
// precision, are raised to that, which keeps slow subnormal numbers away.
func Exp[T Float](x []T) { active[T]().exp(wholeBlocks(x)) }

// Tanh replaces each element of a panel of whole blocks by its hyperbolic tangent, with an error of a few roundings of 1.
func Tanh[T Float](x []T) { active[T]().tanh(wholeBlocks(x)) }

// Matern evaluates two polynomials times e⁻ʳ on a panel of whole blocks. With
// r = √max(0, shape[0]·value), it sets
//
//	value = (1 + r + shape[1]·r²)·e⁻ʳ,   slope = (shape[2] + shape[3]·r)·e⁻ʳ.
func Matern[T Float](value, slope []T, shape *[4]T) {
	active[T]().matern(wholeBlocks(value), slope[:len(value)], shape[:])
}

// Cubic multiplies element (i, j) of a panel by f(|runs[i·stride] − points[j]|), where
//
//	f(h) = 2(1 − h)₊³ − (1 − 2h)₊³.
func Cubic[T Float](value, runs []T, stride int, points []T) {
	checkRuns(runs, len(value)/Lanes, stride)
	active[T]().cubic(value, runs, stride, points[:Lanes])
}

// CubicSlopes sums the columns of a panel, weighted by −f′(h)/f(h) for the gaps
// of [Cubic]: times the gap's sign into byPoint, and times h into byLength.
func CubicSlopes[T Float](byPoint, byLength, weighted, runs []T, stride int, points []T) {
	checkRuns(runs, len(weighted)/Lanes, stride)
	active[T]().cubicSlopes(byPoint[:Lanes], byLength[:Lanes], weighted, runs, stride, points[:Lanes])
}

func checkRuns[T Float](runs []T, rows, stride int) {
	if rows > 0 {
		_ = runs[(rows-1)*stride]
	}
}

func wholeBlocks[T Float](panel []T) []T {
	if len(panel)%Block != 0 {
		panic("simd: the panel is not made of whole blocks")
	}
	return panel
}
