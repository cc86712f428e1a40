package sampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// lanes is the batch size that vectorised targets are built for: any batch costs
// as much as the next multiple of it.
const lanes = 16

func wholeBatches(n int) int { return (n + lanes - 1) / lanes * lanes }

// problem is a target with its optional features looked up once.
type problem struct {
	box                         transform.Box
	target                      Target
	dim                         int
	priorGradient, likeGradient Gradient // nil when unknown
	approximable, costly        bool     // as the target says
	// simulator replaces the log likelihood by minus the distance, for abc.
	simulator Generative
	// exact is the problem for which this one is a surrogate, or nil.
	exact *problem
}

func newProblem(t Target) *problem {
	low, high := t.Bounds()
	p := &problem{target: t, dim: len(low), box: transform.Box{Low: low, High: high}}
	if d, ok := t.(Differentiable); ok {
		p.priorGradient, p.likeGradient = d.Gradients()
	}
	a, ok := t.(Approximable)
	p.approximable = ok && a.Approximates()
	c, ok := t.(Costly)
	p.costly = ok && c.Costly()
	return p
}

// A worker evaluates and moves the points of one population. Between rounds it
// keeps only scratch space.
type worker struct {
	*problem
	rand *rand.Rand
	// schedule is the same stream in every worker. It picks the kind and length
	// of moves, so that populations finish a round together.
	schedule *rand.Rand
	counts   Evaluations
	// err is the target's first error. From then on every point is rejected, and
	// the run ends after the round.
	err error

	// The batch that is being evaluated, with one row or value per point.
	batch   []*point
	x, grad mat.Dense
	values  []float64

	y            []float64 // scratch space for one position
	scratchSets  [scratchSetCount][]*point
	trajectories []*trajectory
	trees        []*tree
	helpers      []*worker // for its batches
}

func newWorker(p *problem) *worker { return &worker{problem: p, y: make([]float64, p.dim)} }

// Moves use the scratch sets 0 and 1. The ends of a transition outlast its moves.
const transitionEnds, scratchSetCount = 2, 3

// count returns the counter of some kind of evaluation. On a surrogate all are approximate.
func (w *worker) count(kind *int64) *int64 {
	if w.exact != nil {
		return &w.counts.Approximate
	}
	return kind
}

// scratch returns n reusable points from one of the sets.
func (w *worker) scratch(set, n int) []*point {
	for len(w.scratchSets[set]) < n {
		p := newPoint(w.dim)
		p.grad, p.dxdz, p.jacobianGrad = make([]float64, w.dim), make([]float64, w.dim), make([]float64, w.dim)
		w.scratchSets[set] = append(w.scratchSets[set], p)
	}
	return w.scratchSets[set][:n]
}

// scratchCopies returns scratch points at the given points' Z.
func (w *worker) scratchCopies(set int, points ...*point) []*point {
	copies := w.scratch(set, len(points))
	for i, p := range copies {
		copy(p.Z, points[i].Z)
	}
	return copies
}

// dropFromBatch removes the rejected points, and reports whether any are left.
func (w *worker) dropFromBatch(rejected func(*point) bool) bool {
	w.batch = slices.DeleteFunc(w.batch, rejected)
	n := len(w.batch)
	if len(w.values) != n {
		for _, m := range []*mat.Dense{&w.x, &w.grad} {
			data := slices.Grow(m.RawMatrix().Data[:0], n*w.dim)[:n*w.dim]
			m.SetRawMatrix(blas64.General{Rows: n, Cols: w.dim, Stride: w.dim, Data: data})
		}
		w.values = slices.Grow(w.values[:0], n)[:n]
		for i, p := range w.batch {
			copy(w.x.RawRowView(i), p.X)
		}
	}
	return n > 0 && w.err == nil
}

// startBatch computes the points' X from their Z, and makes a batch of those where it is finite.
func (w *worker) startBatch(points []*point) bool {
	for _, p := range points {
		p.Jacobian, p.Prior, p.Like = w.box.Constrain(p.X, p.dxdz, p.jacobianGrad, p.Z), logZero, logZero
	}
	w.batch, w.values = append(w.batch[:0], points...), w.values[:0]
	return w.dropFromBatch(func(p *point) bool { return !numeric.Finite(p.Jacobian) })
}

// storePrior takes the log prior from w.values, and keeps the points where it is finite.
func (w *worker) storePrior() bool {
	for i, p := range w.batch {
		p.Prior = orLogZero(w.values[i])
	}
	return w.dropFromBatch(func(p *point) bool { return p.Prior == logZero })
}

func orLogZero(logDensity float64) float64 {
	if numeric.Finite(logDensity) {
		return logDensity
	}
	return logZero
}

// evaluatePrior completes points from their Z, except for the likelihood. It
// leaves those inside the prior in the batch, and reports whether there are any.
func (w *worker) evaluatePrior(points []*point) bool {
	if !w.startBatch(points) {
		return false
	}
	w.target.LogPrior(w.values, &w.x)
	return w.storePrior()
}

// evaluate completes points from their Z, with the exact likelihood.
func (w *worker) evaluate(points []*point) {
	if !w.evaluatePrior(points) {
		return
	}
	*w.count(&w.counts.Exact) += int64(len(w.batch))
	if w.simulator == nil {
		w.err = w.target.LogLikelihood(w.values, &w.x)
	} else {
		w.err = w.simulator.Distance(w.values, &w.x, lists.Map(w.batch, func(*point) uint64 { return w.rand.Uint64() }))
		floats.Scale(-1, w.values)
	}
	for i, p := range w.batch {
		p.Like = orLogZero(w.values[i])
	}
}

// drawMixture sets the points' Z to draws from the mixture, and returns them.
func (w *worker) drawMixture(m *mixture.Mixture, points []*point) []*point {
	for _, p := range points {
		m.Draw(p.Z, w.y, w.rand)
	}
	return points
}

// logWeight returns the log ratio of the level's density to the mixture's.
func (w *worker) logWeight(l level, m *mixture.Mixture, p *point) float64 {
	if density := l.logDensity(p); density > logZero {
		return density - m.LogDensity(w.y, p.Z)
	}
	return logZero
}

// normal fills dst with unit normal draws, and returns it.
func (w *worker) normal(dst []float64) []float64 {
	for j := range dst {
		dst[j] = w.rand.NormFloat64()
	}
	return dst
}

// accept is the Metropolis test. It rejects a ratio that is NaN.
func (w *worker) accept(logRatio float64) bool { return logRatio > -w.rand.ExpFloat64() }

func acceptProbability(logRatio float64) float64 {
	if math.IsNaN(logRatio) {
		return 0
	}
	return math.Exp(min(logRatio, 0))
}
