package covariance

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// Each seed gives overlapping blocks, and a low rank on either side of the size at which it is merged into them.
func TestOperationsAgreeWithTheDenseMatrix(t *testing.T) {
	for seed := range uint64(30) {
		random := rng.New(seed, "matrix")
		m := 4 + random.IntN(12)
		vector := func() []float64 {
			return lists.Map(make([]float64, m), func(float64) float64 { return 0.1 + random.Float64() })
		}
		subset := func() []int { return slices.Sorted(slices.Values(random.Perm(m)[:3])) }
		c, want := Matrix{Diagonal: vector()}, mat.NewSymDense(m, nil)
		for i, v := range c.Diagonal {
			want.SetSym(i, i, v)
		}
		for range seed % 5 {
			f, rows, shared := vector(), subset(), make([]float64, m)
			for _, i := range rows {
				shared[i] = random.NormFloat64()
			}
			c = c.Plus(Matrix{LowRank: [][]float64{f}, Blocks: []Block{NewBlock(rows, func(i, j int) float64 { return shared[i] * shared[j] })}})
			want.SymRankK(want, 1, linalg.Stack([][]float64{f, shared}).T())
		}
		agree := func(what string, c Matrix, want mat.Symmetric) {
			x := vector()[:len(c.Diagonal)]
			normal, _ := distmv.NewNormal(make([]float64, len(x)), want, nil)
			logProb, w := normal.LogProb(x), expect.Must(c.Whitener())
			w.Apply(x, new(scratch.Stack))
			expect.Near(t, fmt.Sprint(what, " at seed ", seed), w.LogNorm()-floats.Dot(x, x)/2, logProb, 1e-10)
		}
		agree("whole", c, want)
		var part mat.SymDense
		keep, factors := subset(), vector()
		part.SubsetSym(want, keep)
		agree("subset", c.Subset(keep), &part)
		var scaled mat.Dense
		scaled.Product(mat.NewDiagDense(m, factors), want, mat.NewDiagDense(m, factors))
		agree("scaled", c.Scaled(factors), mat.NewSymDense(m, scaled.RawMatrix().Data))
	}
}
