package sampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// lanes is the batch size that vectorised targets are built for: any batch costs
// as much as the next multiple of it.
const lanes = 16

func wholeBatches(n int) int { return (n + lanes - 1) / lanes * lanes }

// problem is a target with what it offers looked up once.
type problem struct {
	box
	target                      Target
	dim                         int
	priorGradient, likeGradient Gradient // nil when unknown
	emulated                    bool     // whether the target has a stand-in
	// simulator replaces the log likelihood by minus the distance, for abc.
	simulator Generative
}

func newProblem(t Target) *problem {
	p := &problem{target: t}
	p.low, p.high = t.Bounds()
	p.dim = len(p.low)
	if d, ok := t.(Differentiable); ok {
		p.priorGradient, p.likeGradient = d.Gradients()
	}
	return p
}

// A worker evaluates and moves the points of one population. It holds nothing
// that outlives a round but scratch space.
type worker struct {
	*problem
	rand *rand.Rand
	// schedule is the same stream in every worker. It picks the kind and length
	// of moves, so that populations finish a round together.
	schedule *rand.Rand
	counts   Evaluations
	// err is the target's first error. From then on every point is rejected, and
	// the driver ends the run after the round.
	err error

	x, grad mat.Dense
	values  []float64
	inside  []*point
	spares  [2][]*point
	paths   []*path
	trees   []*tree
	white   []float64
}

// spare returns n scratch points from one of two sets.
func (w *worker) spare(set, n int) []*point {
	for len(w.spares[set]) < n {
		p := newPoint(w.dim)
		p.grad, p.slope, p.push = make([]float64, w.dim), make([]float64, w.dim), make([]float64, w.dim)
		w.spares[set] = append(w.spares[set], p)
	}
	return w.spares[set][:n]
}

// vector returns scratch space for one position.
func (w *worker) vector() []float64 {
	if w.white == nil {
		w.white = make([]float64, w.dim)
	}
	return w.white
}

func (w *worker) reshape(m *mat.Dense, rows int) {
	data := slices.Grow(m.RawMatrix().Data[:0], rows*w.dim)[:rows*w.dim]
	m.SetRawMatrix(blas64.General{Rows: rows, Cols: w.dim, Stride: w.dim, Data: data})
}

// admit keeps the points in w.inside that pass the test, and lays them out as a
// batch. It reports whether any are left.
func (w *worker) admit(test func(*point) bool) bool {
	before := len(w.inside)
	w.inside = slices.DeleteFunc(w.inside, func(p *point) bool { return !test(p) })
	n := len(w.inside)
	if n < before || len(w.values) != n {
		w.reshape(&w.x, n)
		w.reshape(&w.grad, n)
		w.values = slices.Grow(w.values[:0], n)[:n]
		for i, p := range w.inside {
			copy(w.x.RawRowView(i), p.X)
		}
	}
	return n > 0 && w.err == nil
}

// begin places the points, and lays out those that have a position.
func (w *worker) begin(points []*point) bool {
	for _, p := range points {
		w.place(p)
		p.Prior, p.Like = impossible, impossible
	}
	w.inside, w.values = append(w.inside[:0], points...), w.values[:0]
	return w.admit(func(p *point) bool { return finite(p.Jacobian) })
}

// supported takes the prior from w.values, and lays out the points where it is positive.
func (w *worker) supported() bool {
	for i, p := range w.inside {
		p.Prior = orImpossible(w.values[i])
	}
	return w.admit(func(p *point) bool { return p.Prior > impossible })
}

func orImpossible(logDensity float64) float64 {
	if finite(logDensity) {
		return logDensity
	}
	return impossible
}

// screen completes points from their Z, all but the likelihood. It leaves those
// inside the prior laid out, and reports whether there are any.
func (w *worker) screen(points []*point) bool {
	if !w.begin(points) {
		return false
	}
	w.target.LogPrior(w.values, &w.x)
	return w.supported()
}

// evaluate completes points from their Z, with the exact likelihood.
func (w *worker) evaluate(points []*point) {
	if !w.screen(points) {
		return
	}
	w.likelihood(w.values, &w.x)
	for i, p := range w.inside {
		p.Like = orImpossible(w.values[i])
	}
}

func (w *worker) likelihood(dst []float64, x *mat.Dense) {
	w.counts.Exact += int64(len(dst))
	if w.simulator == nil {
		w.err = w.target.LogLikelihood(dst, x)
		return
	}
	seeds := make([]uint64, len(dst))
	for i := range seeds {
		seeds[i] = w.rand.Uint64()
	}
	w.err = w.simulator.Distance(dst, x, seeds)
	for i := range dst {
		dst[i] = -dst[i]
	}
}

func (w *worker) normal(dst []float64) {
	for j := range dst {
		dst[j] = w.rand.NormFloat64()
	}
}

// accept is the Metropolis test. It rejects a ratio that is NaN.
func (w *worker) accept(logRatio float64) bool { return logRatio > -w.rand.ExpFloat64() }

// chance is the probability that accept passes.
func chance(logRatio float64) float64 {
	if math.IsNaN(logRatio) {
		return 0
	}
	return math.Exp(min(logRatio, 0))
}
