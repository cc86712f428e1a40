package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// whitener applies a matrix W with WᵀW = Σ⁻¹, for Σ = B + FᵀF with B
// block-diagonal and F of r rows. With B = L Lᵀ, G = F L⁻ᵀ and I + G Gᵀ = C Cᵀ,
//
//	W = (I − Gᵀ (C + I)⁻ᵀ C⁻¹ G) L⁻¹,   ln |Σ| = ln |B| + ln |C Cᵀ|.
//
// This square-root form of Woodbury's identity never subtracts two squares, so
// it keeps its digits when the low-rank part is much the larger.
type whitener struct {
	scale    []float64 // 1/σ of rows outside the blocks, and 1 inside
	blocks   []patch   // holding L
	g        *mat.Dense
	c, cPlus *mat.Dense
	logDet   float64
}

// singularError gives the row at which a covariance is not positive definite.
type singularError int

func (singularError) Error() string { return "the covariance is not positive definite" }

func (c covariance) whitener() (*whitener, error) {
	m, r := len(c.diagonal), len(c.lowRank)
	if r > 0 && m <= 2*r { // one block is then cheaper, and hardly larger than the factor
		f := stack(c.lowRank)
		c = covariance{diagonal: c.diagonal, patches: append(slices.Clip(c.patches), patch{lists.Indices(m), linalg.Mul(f.T(), f)})}
	}
	blocks, err := c.blocks()
	if err != nil {
		return nil, err
	}
	w := &whitener{scale: slices.Clone(c.diagonal), blocks: blocks}
	for _, b := range blocks {
		if bad := linalg.FactorLower(b.matrix); bad >= 0 {
			return nil, singularError(b.rows[bad])
		}
		w.logDet += linalg.LogDet(b.matrix)
		for _, i := range b.rows {
			w.scale[i] = 1
		}
	}
	for i, variance := range w.scale {
		if !positive(variance) {
			return nil, singularError(i)
		}
		w.logDet += math.Log(variance)
		w.scale[i] = 1 / math.Sqrt(variance)
	}
	if c.lowRank == nil {
		return w, nil
	}
	g := stack(c.lowRank)
	w.applyRows(g)
	w.g, w.c = g, gram(g)
	addIdentity(w.c)
	if linalg.FactorLower(w.c) >= 0 {
		return nil, singularError(floats.MaxIdx(floats.MulTo(make([]float64, m), c.variances(), w.scale)))
	}
	w.logDet += linalg.LogDet(w.c)
	w.cPlus = mat.DenseCopyOf(w.c)
	addIdentity(w.cPlus)
	return w, nil
}

// logNorm returns the log density of a residual of zero.
func (w *whitener) logNorm() float64 { return -(w.logDet + float64(len(w.scale))*log2Pi) / 2 }

// apply overwrites x with W x.
func (w *whitener) apply(x []float64, s *arena) {
	w.solveBlocks(x, s, linalg.SolveLower)
	w.deflate(x, s, w.c, w.cPlus)
}

// applyTransposed overwrites x with Wᵀ x.
func (w *whitener) applyTransposed(x []float64, s *arena) {
	w.deflate(x, s, w.cPlus, w.c)
	w.solveBlocks(x, s, linalg.SolveUpper)
}

// applyRows applies W to every row of x.
func (w *whitener) applyRows(x *mat.Dense) {
	for n := range rows(x) {
		floats.Mul(x.RawRowView(n), w.scale)
	}
	for _, b := range w.blocks {
		part := stack(pickColumns(x, b.rows))
		linalg.SolveRows(b.matrix, part)
		for n := range rows(x) {
			for a, v := range part.RawRowView(n) {
				x.Set(n, b.rows[a], v)
			}
		}
	}
	if w.g == nil {
		return
	}
	t := linalg.Mul(x, w.g.T())
	linalg.SolveRows(w.c, t)
	for n := range rows(t) {
		linalg.SolveUpper(w.cPlus, t.RawRowView(n))
	}
	x.Sub(x, linalg.Mul(t, w.g))
}

func (w *whitener) solveBlocks(x []float64, s *arena, solve func(*mat.Dense, []float64)) {
	floats.Mul(x, w.scale)
	for _, b := range w.blocks {
		mark := s.used
		part := s.take(len(b.rows))
		for a, i := range b.rows {
			part[a] = x[i]
		}
		solve(b.matrix, part)
		for a, i := range b.rows {
			x[i] = part[a]
		}
		s.used = mark
	}
}

// deflate subtracts Gᵀ second⁻ᵀ first⁻¹ G x from x.
func (w *whitener) deflate(x []float64, s *arena, first, second *mat.Dense) {
	if w.g == nil {
		return
	}
	defer s.release(s.used)
	t := s.take(rows(w.g))
	for a := range t {
		t[a] = floats.Dot(w.g.RawRowView(a), x)
	}
	linalg.SolveLower(first, t)
	linalg.SolveUpper(second, t)
	for a, weight := range t {
		floats.AddScaled(x, -weight, w.g.RawRowView(a))
	}
}
