package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func randomDense(src *rand.Rand, rows, columns int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return src.NormFloat64() }, m)
	return m
}

// filler writes NaN wherever Factorize promises not to look.
func filler(a mat.Symmetric) func([]float64, int) {
	return func(panel []float64, first int) {
		for at := range panel {
			panel[at] = math.NaN()
			if i, j := at/lanes, first+at%lanes; max(i, j) < a.SymmetricDim() {
				panel[at] = a.At(i, j)
			}
		}
	}
}

func TestCholeskyMatchesGonum(t *testing.T) {
	src := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 15, 16, 17, 64, 65, 150} {
		var a, inverse mat.SymDense
		a.SymOuterK(1, randomDense(src, n, n+20))
		var want mat.Cholesky
		got := NewCholesky[float64](n)
		if !want.Factorize(&a) || want.InverseTo(&inverse) != nil || !got.Factorize(filler(&a)) {
			t.Fatalf("n = %d: not factorised", n)
		}
		near := func(what string, got, want float64) {
			if !(math.Abs(got-want) < 1e-10) {
				t.Fatalf("n = %d: %s is %g, want %g", n, what, got, want)
			}
		}
		near("ln det", got.LogDet(), want.LogDet())

		panel, diagonal := NewPanels[float64](1, Padded(n))[0], InverseDiagonal(got)
		b, x := randomDense(src, 1, n).RawRowView(0), make([]float64, n)
		got.SolveVec(x, b, panel)
		for j := range n {
			near("the solution", x[j], floats.Dot(mat.Row(nil, j, &inverse), b))
			near("the inverse's diagonal", diagonal[j], inverse.At(j, j))
			got.Inverse(j-j%lanes, panel)
			for i := j; i < n; i++ {
				near("the inverse", panel[i*lanes+j%lanes], inverse.At(i, j))
			}
		}
	}
}

func TestCholeskyRefusesIndefiniteMatrix(t *testing.T) {
	if NewCholesky[float64](2).Factorize(filler(mat.NewSymDense(2, []float64{1, 2, 2, 1}))) {
		t.Error("factorised a matrix with a negative eigenvalue")
	}
}

func TestMulMatchesGonum(t *testing.T) {
	src := rand.New(rand.NewPCG(2, 2))
	for _, shape := range [][3]int{{1, 1, 1}, {7, 3, 17}, {200, 101, 70}} {
		rows, depth, columns := shape[0], shape[1], shape[2]
		for _, a := range []mat.Matrix{randomDense(src, rows, depth+2).Slice(0, rows, 1, depth+1), randomDense(src, depth, rows).T()} {
			for _, b := range []mat.Matrix{randomDense(src, depth, columns), randomDense(src, columns, depth).T()} {
				var want mat.Dense
				want.Mul(a, b)
				if !mat.EqualApprox(Mul(a, b), &want, 1e-12) {
					t.Errorf("shape %v, %T × %T differs", shape, a, b)
				}
			}
		}
	}
}

func TestFactorLowerMatchesGonum(t *testing.T) {
	src := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{1, 2, 64, 65, 150} {
		var a mat.SymDense
		a.SymOuterK(1, randomDense(src, n, n+20))
		var want mat.Cholesky
		l, b := mat.DenseCopyOf(&a), randomDense(src, 3, n)
		var solution mat.Dense
		if !want.Factorize(&a) || want.SolveTo(&solution, b.T()) != nil || FactorLower(l) >= 0 {
			t.Fatalf("n = %d: not factorised", n)
		}
		SolveRows(l, b)
		for i := range 3 {
			SolveUpper(l, b.RawRowView(i))
		}
		if !mat.EqualApprox(b, solution.T(), 1e-10) || !(math.Abs(LogDet(l)-want.LogDet()) < 1e-10) {
			t.Errorf("n = %d: the solution or ln det differs", n)
		}
	}
	if row := FactorLower(mat.NewDense(3, 3, []float64{1, 1, 0, 1, 1, 0, 0, 0, 1})); row != 1 {
		t.Errorf("the repeated row 1 was reported as %d", row)
	}
}
