package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestTrapezoidAgainstPlainLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 1}, {16, 16}, {17, 40}, {70, 70}, {50, 97}} {
		p, k := shape[0], shape[1]
		r, s, want := make([][]float64, p), make([]float64, k), mat.NewDense(p, p, nil)
		for i := range r {
			r[i] = make([]float64, k)
			for c := i; c < k; c++ {
				r[i][c], s[c] = random.NormFloat64(), random.Float64()
			}
		}
		want.Apply(func(i, j int, _ float64) (sum float64) {
			for c := range s {
				sum += r[i][c] * s[c] * r[j][c]
			}
			return sum
		}, want)
		AddIdentity(want)
		FactorLower(want)
		packed, l, norms := NewTrapezoid(r, k), mat.NewDense(p, p, nil), make([]float64, k)
		if !packed.Factor(l, s) || math.Abs(LogDet(l)-LogDet(want)) > 1e-10 {
			t.Fatalf("%v: ln det is %g, want %g", shape, LogDet(l), LogDet(want))
		}
		packed.SolvedNorms(norms, l)
		for c, got := range norms {
			column := mat.Col(nil, c, Stack(r))
			if SolveLower(want, column); math.Abs(got-Dot(column, column)) > 1e-10 {
				t.Errorf("%v, column %d: %g, want %g", shape, c, got, Dot(column, column))
			}
		}
		if s[0] = math.NaN(); packed.Factor(l, s) {
			t.Errorf("%v: a variance that is no number has a factor", shape)
		}
	}
}
