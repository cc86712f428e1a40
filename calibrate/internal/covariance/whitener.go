package covariance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/scratch"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Whitener applies a matrix W with WᵀW = Σ⁻¹, for Σ = B + FᵀF with B
// block-diagonal and F of r rows. With B = L Lᵀ, G = F L⁻ᵀ and I + G Gᵀ = C Cᵀ,
//
//	W = (I − Gᵀ (C + I)⁻ᵀ C⁻¹ G) L⁻¹,   ln |Σ| = ln |B| + ln |C Cᵀ|.
//
// This square-root form of Woodbury's identity never subtracts two squares, so
// it keeps its digits when the low-rank part is much the larger.
type Whitener struct {
	scale    []float64 // 1/σ of rows outside the blocks, and 1 inside
	blocks   []Block   // holding L
	g        *mat.Dense
	c, cPlus *mat.Dense
	logDet   float64
}

// SingularError gives the row at which a covariance is not positive definite.
type SingularError int

func (SingularError) Error() string { return "the covariance is not positive definite" }

// Whitener factors the matrix. Its error is a [SingularError] or a [SizeError].
func (c Matrix) Whitener() (*Whitener, error) {
	m, r := len(c.Diagonal), len(c.LowRank)
	if r > 0 && m <= 2*r { // one block is then cheaper, and hardly larger than the factor
		f := linalg.Stack(c.LowRank)
		c = Matrix{Diagonal: c.Diagonal, Blocks: append(slices.Clip(c.Blocks), Block{lists.Indices(m), linalg.Mul(f.T(), f)})}
	}
	blocks, err := c.disjointBlocks()
	if err != nil {
		return nil, err
	}
	w := &Whitener{scale: slices.Clone(c.Diagonal), blocks: blocks}
	for _, b := range blocks {
		if bad := linalg.FactorLower(b.matrix); bad >= 0 {
			return nil, SingularError(b.rows[bad])
		}
		w.logDet += linalg.LogDet(b.matrix)
		for _, i := range b.rows {
			w.scale[i] = 1
		}
	}
	for i, variance := range w.scale {
		if !(variance > 0 && numeric.Finite(variance)) {
			return nil, SingularError(i)
		}
		w.logDet += math.Log(variance)
		w.scale[i] = 1 / math.Sqrt(variance)
	}
	if len(c.LowRank) == 0 {
		return w, nil
	}
	g := linalg.Stack(c.LowRank)
	w.ApplyRows(g)
	w.g, w.c = g, linalg.Mul(g, g.T())
	linalg.AddIdentity(w.c)
	if linalg.FactorLower(w.c) >= 0 {
		return nil, SingularError(floats.MaxIdx(floats.MulTo(make([]float64, m), c.Variances(), w.scale)))
	}
	w.logDet += linalg.LogDet(w.c)
	w.cPlus = mat.DenseCopyOf(w.c)
	linalg.AddIdentity(w.cPlus)
	return w, nil
}

// LogNorm returns the log density of a residual of zero.
func (w *Whitener) LogNorm() float64 { return -(w.logDet + float64(len(w.scale))*log2Pi) / 2 }

var log2Pi = math.Log(2 * math.Pi)

// Size returns about how many numbers it keeps in memory.
func (w *Whitener) Size() int {
	n := 2 * len(w.scale)
	for _, b := range w.blocks {
		n += len(b.rows) * len(b.rows)
	}
	if w.g != nil {
		n += linalg.Rows(w.g) * len(w.scale)
	}
	return n
}

// Independent returns the variance of each row given the earlier ones of its block.
func (c Matrix) Independent() []float64 {
	independent := slices.Clone(c.Diagonal)
	if w, err := c.Whitener(); err == nil {
		for _, b := range w.blocks {
			for a, i := range b.rows {
				independent[i] = math.Pow(b.matrix.At(a, a), 2)
			}
		}
	}
	return independent
}

// Apply overwrites x with W x.
func (w *Whitener) Apply(x []float64, s *scratch.Stack) {
	w.solveBlocks(x, s, linalg.SolveLower)
	w.deflate(x, s, w.c, w.cPlus)
}

// ApplyTransposed overwrites x with Wᵀ x.
func (w *Whitener) ApplyTransposed(x []float64, s *scratch.Stack) {
	w.deflate(x, s, w.cPlus, w.c)
	w.solveBlocks(x, s, linalg.SolveUpper)
}

// ApplyRows applies W to every row of x.
func (w *Whitener) ApplyRows(x *mat.Dense) {
	for n := range linalg.Rows(x) {
		floats.Mul(x.RawRowView(n), w.scale)
	}
	for _, b := range w.blocks {
		part := linalg.PickColumns(x, b.rows)
		linalg.SolveRows(b.matrix, part)
		for n := range linalg.Rows(x) {
			for a, v := range part.RawRowView(n) {
				x.Set(n, b.rows[a], v)
			}
		}
	}
	w.deflateRows(x, w.c, w.cPlus)
}

// SolveRows applies the inverse covariance WᵀW to every row of x.
func (w *Whitener) SolveRows(x *mat.Dense) {
	w.ApplyRows(x)
	w.deflateRows(x, w.cPlus, w.c)
	var s scratch.Stack
	for _, row := range linalg.RowViews(x) {
		w.solveBlocks(row, &s, linalg.SolveUpper)
	}
}

// deflateRows is [Whitener.deflate] for every row of x.
func (w *Whitener) deflateRows(x, first, second *mat.Dense) {
	if w.g == nil {
		return
	}
	t := linalg.Mul(x, w.g.T())
	linalg.SolveRows(first, t)
	for _, row := range linalg.RowViews(t) {
		linalg.SolveUpper(second, row)
		floats.Scale(-1, row)
	}
	linalg.AddMul(x, t, w.g)
}

func (w *Whitener) solveBlocks(x []float64, s *scratch.Stack, solve func(*mat.Dense, []float64)) {
	floats.Mul(x, w.scale)
	for _, b := range w.blocks {
		mark := s.Mark()
		part := s.Take(len(b.rows))
		for a, i := range b.rows {
			part[a] = x[i]
		}
		solve(b.matrix, part)
		for a, i := range b.rows {
			x[i] = part[a]
		}
		s.Release(mark)
	}
}

// deflate subtracts Gᵀ second⁻ᵀ first⁻¹ G x from x.
func (w *Whitener) deflate(x []float64, s *scratch.Stack, first, second *mat.Dense) {
	if w.g == nil {
		return
	}
	defer s.Release(s.Mark())
	t := s.Take(linalg.Rows(w.g))
	for a := range t {
		t[a] = floats.Dot(w.g.RawRowView(a), x)
	}
	linalg.SolveLower(first, t)
	linalg.SolveUpper(second, t)
	for a, weight := range t {
		floats.AddScaled(x, -weight, w.g.RawRowView(a))
	}
}
