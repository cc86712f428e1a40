package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/simd"
)

const (
	// SubsetProbes is a good number of probes for [GP.Subsets]: three for each regressor.
	SubsetProbes = 768
	// A process of up to fewRuns is cheap as it is. Of a larger one, at most maxCandidates
	// runs are considered, and at most maxRegressors or two thirds of them are chosen.
	fewRuns, maxCandidates, maxRegressors = 128, 384, 256
	// roundingRidge is the variance that single precision adds to a correlation. As a
	// ridge, it keeps the weights small enough for that precision.
	roundingRidge = 1e-12
	// selectionCost is the degrees of freedom that a regressor uses up, since it was the best of many.
	selectionCost = 1.5
)

// Subsets approximates the mean of a process by a linear term plus the correlations with
// ever more of its runs: the subset of regressors (Rasmussen and Williams, section 8.3.1).
type Subsets struct {
	gp *GP
	// runs are the regressors, the best first. They follow the 1 + d linear terms in factor,
	// the Cholesky factor of their Gram matrix, and in projected, the mean's part along each.
	runs      []int
	factor    *mat.Dense
	projected []float64
	// errors[i] is the mean squared error with the first 16·i runs.
	errors []float64
}

// Subsets chooses the regressors one by one, each for the least squared error at the probes
// (Chen, Cowan and Grant 1991). Without probes it chooses none, and only all runs can be used.
func (g *GP) Subsets(probes *mat.Dense) *Subsets {
	s, n := &Subsets{gp: g}, len(g.residual)
	if probes == nil || n <= fewRuns {
		return s
	}
	candidates := lists.Indices(n)
	if n > maxCandidates {
		lists.SortBy(candidates, numeric.Golden)
		candidates = candidates[:maxCandidates]
	}
	gram, first := g.normalEquations(probes, linalg.PickRows(g.data.X, candidates))
	linear, count := len(g.slopes), float64(linalg.Rows(probes))
	fit := newForwardSelection(gram, linear, roundingRidge*count)
	for j := range linear {
		fit.add(j)
	}
	enough := sketchTolerance * sketchTolerance * floats.Min(g.atSomeRuns().Variance.RawMatrix().Data)
	for {
		if len(s.runs)%lanes == 0 {
			left := 1 - selectionCost*float64(len(fit.chosen))/count
			s.errors = append(s.errors, max(0, fit.squares[linear])/count/(left*left))
			if s.errors[len(s.errors)-1] < enough || len(s.runs)+lanes > min(maxRegressors, 2*n/3) {
				break
			}
		}
		best := fit.best(first, first+len(candidates))
		if best < 0 {
			break
		}
		fit.add(best)
		s.runs = append(s.runs, candidates[best-first])
	}
	s.factor, s.projected = fit.triangle()
	return s
}

// normalEquations returns the Gram matrix, over the probes, of the linear terms (1, x̃), the
// process's mean, and from the column first on, the correlations with the candidates.
func (g *GP) normalEquations(probes, candidates *mat.Dense) (gram *mat.Dense, first int) {
	n, d := probes.Dims()
	rows, leading := linalg.Padded(n), mat.NewDense(n, d+2, nil)
	Set{g}.Predict(Moments{Mean: linalg.View(leading, 0, n, d+1, d+2)}, probes)
	for i := range n {
		row := leading.RawRowView(i)
		row[0] = 1
		floats.SubTo(row[1:1+d], probes.RawRowView(i), g.scaled.centre)
	}
	first = linalg.Padded(d + 2)
	panels := linalg.NewPanels[float64]((first+linalg.Padded(linalg.Rows(candidates)))/lanes, rows)
	at, w := newScaled[float64](probes, g.scaled.centre, false), new(workspace[float64])
	at.setRuns(probes, g.hyper.Lengths)
	w.prepare(at)
	for p, panel := range panels {
		if column := p * lanes; column < first {
			linalg.Pack(panel[:n*lanes], linalg.Strided(linalg.View(leading, 0, n, column, d+2)), min(lanes, d+2-column))
		} else {
			w.setPoints(candidates, column-first)
			g.form.Correlate(&w.pairs, panel, w.slope)
		}
		panels[p] = panel[:n*lanes]
	}
	return linalg.Gram(panels), first
}

// coefficients returns those of the linear terms and of the first count runs.
func (s *Subsets) coefficients(count int) (slopes, weights []float64) {
	linear := len(s.gp.slopes)
	all := slices.Clone(s.projected[:linear+count])
	linalg.SolveUpper(s.factor, all)
	return all[:linear], all[linear:]
}

// forwardSelection regresses one column of a matrix on a growing set of its others. It
// is a Cholesky factorisation of their Gram matrix, with the pivots in the order of choice.
type forwardSelection struct {
	gram   *mat.Dense
	target int
	ridge  float64
	chosen []int
	// panels hold a row of the factor for each chosen column, in groups of 16 columns.
	panels [][]float64
	// Of what the chosen columns leave of each column: its square, and its product with the target's.
	squares, products []float64
}

func newForwardSelection(gram *mat.Dense, target int, ridge float64) *forwardSelection {
	n := linalg.Rows(gram)
	f := &forwardSelection{gram: gram, target: target, ridge: ridge, panels: linalg.NewPanels[float64](n/lanes, target+maxRegressors)}
	f.squares, f.products = lists.Generate(n, func(j int) float64 { return gram.At(j, j) }), slices.Clone(gram.RawRowView(target))
	return f
}

// best returns the column in [from, to) that lowers the squared error most, or −1 if none does.
func (f *forwardSelection) best(from, to int) int {
	best, most := -1, 0.0
	for j := from; j < to; j++ {
		if gain := f.products[j] * f.products[j]; gain > most*(f.squares[j]+f.ridge) && f.squares[j] > -f.ridge/2 {
			best, most = j, gain/(f.squares[j]+f.ridge)
		}
	}
	return best
}

func (f *forwardSelection) add(j int) {
	done, pivot := len(f.chosen)*lanes, math.Sqrt(max(f.squares[j], 0)+f.ridge)
	earlier, along := simd.Strided[float64]{Data: f.panels[j/lanes][j%lanes:], ColStride: lanes}, f.products[j]/pivot
	for p, panel := range f.panels {
		row, squares, products := panel[done:][:lanes], f.squares[p*lanes:][:lanes], f.products[p*lanes:][:lanes]
		copy(row, f.gram.RawRowView(j)[p*lanes:])
		simd.Product(simd.Subtract, row, earlier, panel[:done])
		for l, v := range row {
			v /= pivot
			row[l], squares[l], products[l] = v, squares[l]-v*v, products[l]-v*along
		}
	}
	f.panels[j/lanes][done+j%lanes], f.squares[j] = pivot, math.Inf(1) // so that it is not chosen again
	f.chosen = append(f.chosen, j)
}

// triangle returns the lower Cholesky factor of the chosen columns' Gram matrix, and the target's part along each.
func (f *forwardSelection) triangle() (factor *mat.Dense, projected []float64) {
	entry := func(step, j int) float64 { return f.panels[j/lanes][step*lanes+j%lanes] }
	factor = mat.NewDense(len(f.chosen), len(f.chosen), nil)
	for i, j := range f.chosen {
		row := factor.RawRowView(i)[:i+1]
		for step := range row {
			row[step] = entry(step, j)
		}
		projected = append(projected, entry(i, f.target))
	}
	return factor, projected
}
