package sampler

import (
	"errors"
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
		p.grad, p.slope = make([]float64, w.dim), make([]float64, w.dim)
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

// steer completes spare points from their Z, with the gradient of the tempered
// log density. Like is the stand-in's value, or the exact one if that is nil.
// What the target cannot differentiate is differenced, in steps set by the frame.
func (w *worker) steer(points []*point, beta float64, standIn Gradient, frame *gaussian) {
	like := standIn
	if like == nil {
		like = w.likeGradient
	}
	if like == nil {
		w.difference(points, tempered(beta), frame, w.evaluate)
		return
	}
	if w.priorGradient == nil {
		w.difference(points, tempered(0), frame, w.evaluatePrior)
	}
	if !w.begin(points) {
		return
	}
	if w.priorGradient == nil {
		w.target.LogPrior(w.values, &w.x)
	} else {
		w.priorGradient(w.values, &w.grad, &w.x)
		for i, p := range w.inside {
			for j, g := range w.grad.RawRowView(i) {
				p.grad[j] = g*p.slope[j] + w.jacobianSlope(j, p.Z[j])
			}
		}
	}
	if !w.supported() {
		return
	}
	like(w.values, &w.grad, &w.x)
	if standIn == nil {
		w.counts.Gradient += int64(len(w.inside))
	} else {
		w.counts.Approximate += int64(len(w.inside))
	}
	for i, p := range w.inside {
		p.Like = orImpossible(w.values[i])
		for j, g := range w.grad.RawRowView(i) {
			p.grad[j] += beta * g * p.slope[j]
		}
	}
}

// evaluatePrior is evaluate with a likelihood of one.
func (w *worker) evaluatePrior(points []*point) {
	if w.screen(points) {
		for _, p := range w.inside {
			p.Like = 0
		}
	}
}

// differenceStep is the step of a finite difference, in conditional standard
// deviations. It is long enough for log densities near 1e9, which keep seven decimals.
const differenceStep = 1e-3

// difference evaluates the points, and finds the level's gradient by central
// differences. A component is zero where a neighbour is rejected.
func (w *worker) difference(points []*point, l level, frame *gaussian, evaluate func([]*point)) {
	ahead := make([]float64, len(points))
	centre := make([]float64, len(points))
	for j := range w.dim {
		h := differenceStep * frame.row(j)[j]
		for i, p := range points {
			centre[i] = p.Z[j]
			p.Z[j] += h
		}
		evaluate(points)
		for i, p := range points {
			ahead[i], p.Z[j] = l.density(p), centre[i]-h
		}
		evaluate(points)
		for i, p := range points {
			if p.grad[j] = (ahead[i] - l.density(p)) / (2 * h); !finite(p.grad[j]) {
				p.grad[j] = 0
			}
			p.Z[j] = centre[i]
		}
	}
	evaluate(points)
}

// uniform returns n random points of the unit cube.
func (w *worker) uniform(n int) *mat.Dense {
	values := make([]float64, n*w.dim)
	for i := range values {
		values[i] = w.rand.Float64()
	}
	return mat.NewDense(n, w.dim, values)
}

// fromUnit sets the points' positions from the rows of unit.
func (w *worker) fromUnit(points []*point, unit *mat.Dense) {
	x := mat.NewDense(len(points), w.dim, nil)
	w.target.FromUnit(x, unit)
	for i, p := range points {
		w.locate(p, x.RawRowView(i))
	}
}

// maxMisses is how many draws in a row may be rejected before a prior, or the
// likelihood under it, is taken to be zero everywhere.
const maxMisses = 1 << 18

var errNoSupport = errors.New("found no point where both the prior and the likelihood are positive: check the ranges and constraints, and that the model gives finite values")

// drawPrior sets the points' positions to draws from the prior, constraints included.
func (w *worker) drawPrior(points []*point) {
	pending := slices.Clone(points)
	for misses := 0; len(pending) > 0 && w.err == nil; {
		w.fromUnit(pending, w.uniform(len(pending)))
		if misses += len(pending); w.screen(pending) {
			misses = 0
		} else if misses > maxMisses {
			w.err = errNoSupport
		}
		pending = slices.DeleteFunc(pending, func(p *point) bool { return p.Prior > impossible })
	}
}

// populate returns n draws from the prior at which the likelihood is positive,
// and the logarithm of the share of the prior where it is.
func (w *worker) populate(n int) (points []*point, logShare float64) {
	tried, found := 0, 0
	for found < n && w.err == nil {
		batch := w.spare(0, n)
		w.drawPrior(batch)
		w.evaluate(batch)
		for _, p := range batch {
			if p.Like > impossible {
				points = append(points, p.clone())
			}
		}
		tried, found = tried+n, len(points)
		if tried > maxMisses {
			break
		}
	}
	if found == 0 {
		if w.err == nil {
			w.err = errNoSupport
		}
		return nil, impossible
	}
	for i := 0; len(points) < n; i++ {
		points = append(points, points[i].clone())
	}
	return points[:n], math.Log(float64(found) / float64(tried))
}

// populate starts every population from the prior. It reports false if a worker failed.
func (r *run) populate(n int) (populations [][]*point, logShares []float64, ok bool) {
	populations, logShares = make([][]*point, r.Populations), make([]float64, r.Populations)
	r.each(func(i int, w *worker) { populations[i], logShares[i] = w.populate(n) })
	return populations, logShares, r.failure(nil) == nil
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
