package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// grid evaluates the posterior in every cell of a grid over the prior's
// quantiles. Each population takes its own random point of each cell, so the sum
// is unbiased and the populations' differences give its error. After a pass the
// grid closes in on the cells that matter, or grows finer.
type grid struct {
	// Low and High bound the grid in the unit cube, with Side cells along each edge.
	Low, High []float64
	Side      int
	Pass      gridPass
}

type gridPass struct {
	Next    int // cell
	Samples []weightedSample
	// Top is the largest log likelihood, Cells the cell of each point in the
	// samples, and LogVariance that of the sum of the cells' mean likelihoods.
	Top, LogVariance float64
	Cells            [][]int
}

const (
	firstCells = 8192
	// negligible is how far below the top a log likelihood is left out: e⁻²⁵
	// of the peak, over a prior that is at most 1e7 cells wide.
	negligible = 25
)

func (g *grid) cells() int { return int(math.Pow(float64(g.Side), float64(len(g.Low)))) }

func (g *grid) advance(r *run) (*Result, error) {
	if g.Side == 0 {
		g.Low, g.High = make([]float64, r.dim), slices.Repeat([]float64{1}, r.dim)
		g.Side = int(math.Ceil(math.Pow(firstCells, 1/float64(r.dim))))
	}
	if g.scan(r); g.Pass.Next < g.cells() {
		return nil, nil
	}
	pass, last := g.Pass, *g
	g.Pass = gridPass{}
	var result *Result
	finer := 4.0
	if !slices.ContainsFunc(pass.Samples, weightedSample.empty) {
		result = r.resampledResult(pass.Samples)
		result.Evidence = last.evidence(r, pass)
		finer = r.growth()
	}
	if result != nil && (result.Converged || result.unresolved) {
		return result, nil
	}
	if !g.zoom(pass) {
		g.Side = int(math.Ceil(float64(g.Side) * math.Pow(finer, 1/float64(r.dim))))
	}
	if r.cost()+int64(g.cells()*r.Populations) <= r.Budget {
		return nil, nil
	}
	if r.Progress.ESS < minESS {
		return nil, r.unsuitable("the posterior fills too few of %d cells, and a finer grid would pass the budget of %d evaluations", last.cells(), r.Budget)
	}
	return result, nil
}

// scan evaluates the next cells.
func (g *grid) scan(r *run) {
	pass := &g.Pass
	if pass.Next == 0 {
		*pass = gridPass{Samples: make([]weightedSample, r.Populations), Cells: make([][]int, r.Populations), Top: logZero, LogVariance: logZero}
	}
	n := min(4*roundDraws, g.cells()-pass.Next)
	r.each(func(_ int, w *worker) {
		w.fromUnit(w.scratch(0, n), func(i, j int) float64 {
			cell := pass.Next + i
			for range j {
				cell /= g.Side
			}
			return g.edge(j, float64(cell%g.Side)+w.rand.Float64())
		})
		w.evaluate(w.scratch(0, n))
	})
	like := make([]float64, r.Populations)
	for cell := range n {
		for i, w := range r.workers {
			like[i] = w.scratch(0, n)[cell].Like
		}
		top := slices.Max(like)
		if pass.Top = max(pass.Top, top); !(top > pass.Top-negligible) {
			continue
		}
		for i, w := range r.workers {
			if like[i] > logZero {
				pass.Samples[i].add(w.scratch(0, n)[cell].clone(), like[i])
				pass.Cells[i] = append(pass.Cells[i], pass.Next+cell)
			}
		}
		weights, count := numeric.Weights(like), float64(len(like))
		floats.AddConst(-floats.Sum(weights)/count, weights)
		pass.LogVariance = numeric.LogAdd(pass.LogVariance, 2*top+math.Log(linalg.Dot(weights, weights)/(count*(count-1))))
	}
	pass.Next += n
}

// edge returns the unit coordinate that lies a number of cells along axis j.
func (g *grid) edge(j int, cells float64) float64 {
	return g.Low[j] + cells/float64(g.Side)*(g.High[j]-g.Low[j])
}

// zoom shrinks the grid to the cells that matter and a margin, if that halves
// its volume.
func (g *grid) zoom(pass gridPass) bool {
	const margin = 1.5 // cells
	low, high := slices.Repeat([]float64{math.Inf(1)}, len(g.Low)), make([]float64, len(g.Low))
	all := pool(pass.Samples...)
	if all.empty() {
		return false
	}
	for i, cell := range slices.Concat(pass.Cells...) {
		if all.LogWeights[i] > pass.Top-negligible {
			for j := range low {
				at := float64(cell % g.Side)
				low[j], high[j], cell = min(low[j], at-margin), max(high[j], at+1+margin), cell/g.Side
			}
		}
	}
	share := 1.0
	for j := range low {
		low[j], high[j] = g.edge(j, max(low[j], 0)), g.edge(j, min(high[j], float64(g.Side)))
		share *= (high[j] - low[j]) / (g.High[j] - g.Low[j])
	}
	if share > 0.5 {
		return false
	}
	g.Low, g.High = low, high
	return true
}

func (g *grid) evidence(r *run, pass gridPass) *Evidence {
	logSum := floats.LogSumExp(pool(pass.Samples...).LogWeights) - math.Log(float64(r.Populations))
	logCell := -math.Log(float64(g.cells()))
	for j := range g.Low {
		logCell += math.Log(g.High[j] - g.Low[j])
	}
	allowed, variance := r.workers[0].allowedShare()
	return &Evidence{logSum + logCell - math.Log(allowed), math.Sqrt(math.Exp(pass.LogVariance-2*logSum) + variance)}
}

// allowedShare estimates how much of the unit cube the constraints leave, and
// the variance of its logarithm.
func (w *worker) allowedShare() (share, variance float64) {
	const rounds = 64
	allowed, points := 0.0, w.scratch(0, roundDraws)
	for range rounds {
		allowed += float64(w.tryPrior(points))
	}
	allowed = max(allowed, 1)
	return allowed / (rounds * roundDraws), 1/allowed - 1.0/(rounds*roundDraws)
}
