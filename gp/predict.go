package gp

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/simd"
)

// Moments receives the predictions of k processes at n points of d inputs. Nil
// fields are skipped: a mean costs O(runs·d), a variance O(runs²).
type Moments struct {
	// Mean and Variance are n × k.
	Mean, Variance *mat.Dense
	// MeanGrad and VarianceGrad are n × (k·d). Column c·d + a is the derivative
	// of process c along input a.
	MeanGrad, VarianceGrad *mat.Dense
}

// Set is a list of processes over the same inputs.
type Set []*GP

// Predict fills dst for the points, one per row of x. It takes them 16 at a time, and is fastest
// with 64. A point's result does not depend on its batch. Any idle cores share the processes.
func (s Set) Predict(dst Moments, x *mat.Dense) {
	const worthSharing = 1 << 20 // multiply-adds of one process
	const exponential = 20       // as many multiply-adds take as long
	runs, perRun := len(s[0].weights), s[0].scaled.inputs+exponential
	if dst.Variance != nil {
		perRun += runs / 2
	}
	if runs*perRun*linalg.Rows(x) > worthSharing {
		parallel.Spare(len(s), func(c int) { s[c].predict(dst, c, x) })
		return
	}
	for c, g := range s {
		g.predict(dst, c, x)
	}
}

// Sketch is Predict for Mean and MeanGrad alone. It works in single precision,
// twice as fast, for each process whose own uncertainty hides the rounding.
func (s Set) Sketch(dst Moments, x *mat.Dense) {
	w := singles.Get().(*workspace[float32])
	defer singles.Put(w)
	for c, g := range s {
		if p := g.coarse(); p.hidden {
			p.means(dst, c, x, w)
			continue
		}
		g.predict(Moments{Mean: dst.Mean, MeanGrad: dst.MeanGrad}, c, x)
	}
}

// workspace is the scratch space for one panel of points.
type workspace[T simd.Float] struct {
	pairs[T]
	value, slope, weighted []T // runs × 16
	linear, sums           []T // (1 + inputs) × 16
}

// group is the scratch space for the panels that share one pass over a factor.
type group struct {
	spaces         [linalg.Group]workspace[float64]
	slopes, solved [linalg.Group][]float64
}

var (
	doubles = sync.Pool{New: func() any { return new(group) }}
	singles = sync.Pool{New: func() any { return new(workspace[float32]) }}
)

func (w *workspace[T]) prepare(runs scaled[T]) {
	w.scaled = runs
	tall, short := len(runs.runs)/runs.stride*lanes, (1+runs.inputs)*lanes
	w.value, w.slope, w.weighted = resize(w.value, tall), resize(w.slope, tall), resize(w.weighted, tall)
	w.linear, w.sums = resize(w.linear, short), resize(w.sums, short)
}

// predictor is the part of a process that gives means, at one precision.
type predictor[T simd.Float] struct {
	gp      *GP
	form    form[T]
	scaled  scaled[T]
	weights []T
	rough   bool
}

func (g *GP) exact() predictor[float64] {
	return predictor[float64]{g, g.form, g.scaled, g.weights, false}
}

func (p predictor[T]) means(dst Moments, c int, x *mat.Dense, w *workspace[T]) {
	w.prepare(p.scaled)
	for first := 0; first < x.RawMatrix().Rows; first += lanes {
		p.panel(dst, c, x, first, w)
	}
}

// panel predicts the means of the points from first. It leaves their
// correlations in w.value, and returns the panel that Correlate gave.
func (p predictor[T]) panel(dst Moments, c int, x *mat.Dense, first int, w *workspace[T]) []T {
	g, d, count := p.gp, p.scaled.inputs, w.setPoints(x, first)
	slope := p.form.Correlate(&w.pairs, w.value, w.slope)
	var sums *[lanes]T
	if dst.MeanGrad != nil {
		simd.ScaleRows(w.weighted, slope, p.weights)
		sums = p.form.ByPoint(w.sums, &w.pairs, w.weighted)
		for j := range count {
			gradient := dst.MeanGrad.RawRowView(first + j)[c*d:][:d]
			for a, perLength := range p.scaled.perLength {
				gradient[a] = float64(w.sums[a*lanes+j])*perLength + g.slopes[1+a]
			}
		}
	}
	if dst.Mean != nil {
		sums = p.sum(w, slope, sums)
		for j := range count {
			mean := g.hyper.Mean + float64(sums[j])
			if g.hyper.Trend > 0 {
				mean += g.slopes[0]
				for a, v := range x.RawRowView(first + j) {
					mean += g.slopes[1+a] * (v - p.scaled.centre[a])
				}
			}
			dst.Mean.Set(first+j, c, mean)
		}
	}
	return slope
}

// sum returns the weighted sums of the correlations, given the panel that Correlate gave and
// any total from ByPoint. Where the kernel is its own slope, that total is the answer. Exact
// means are always summed the one way, so that their bits never differ.
func (p predictor[T]) sum(w *workspace[T], slope []T, total *[lanes]T) *[lanes]T {
	if !p.rough || total == nil || &slope[0] != &w.value[0] {
		total = (*[lanes]T)(w.linear)
		simd.Product(simd.Set, total[:], simd.Strided[T]{Data: p.weights, ColStride: 1}, w.value)
	}
	return total
}

func (g *GP) predict(dst Moments, c int, x *mat.Dense) {
	all := doubles.Get().(*group)
	defer doubles.Put(all)
	n, variances := linalg.Rows(x), dst.Variance != nil || dst.VarianceGrad != nil
	if !variances {
		g.exact().means(dst, c, x, &all.spaces[0])
		return
	}
	for start := 0; start < n; start += linalg.Group * lanes {
		count := min(linalg.Group, linalg.Padded(n-start)/lanes)
		for p := range count {
			w := &all.spaces[p]
			w.prepare(g.scaled)
			all.slopes[p], all.solved[p] = g.exact().panel(dst, c, x, start+p*lanes, w), w.value
			if dst.VarianceGrad != nil { // the gradient needs the correlations too
				all.solved[p] = w.weighted
				copy(w.weighted, w.value)
			}
			g.addTrend(all.solved[p], w, x, start+p*lanes)
		}
		if n-start == 1 {
			g.factor.ForwardColumn(all.solved[0])
		} else {
			g.factor.Forward(0, all.solved[:count]...)
		}
		for p := range count {
			g.variances(dst, c, x, start+p*lanes, &all.spaces[p], all.slopes[p], all.solved[p])
		}
	}
}

// variances evaluates Noise + Amplitude·(c(x, x) − cᵀC⁻¹c) and its gradient, given U⁻ᵀc,
// where c is the column of the point's covariances with the runs.
func (g *GP) variances(dst Moments, c int, x *mat.Dense, first int, w *workspace[float64], slope, solved []float64) {
	h, d, count := g.hyper, g.scaled.inputs, min(lanes, linalg.Rows(x)-first)
	scratch := w.value
	if dst.VarianceGrad != nil && &slope[0] == &w.value[0] {
		scratch = w.slope
	}
	if dst.Variance != nil {
		linalg.SumSquares(w.sums, solved, scratch)
		for j := range count {
			prior := 1.0
			for a := 0; h.Trend > 0 && a <= d; a++ {
				prior += w.linear[a*lanes+j] * w.linear[a*lanes+j] / g.trend()
			}
			dst.Variance.Set(first+j, c, h.Noise+h.Amplitude*max(0, prior-w.sums[j]))
		}
	}
	if dst.VarianceGrad == nil {
		return
	}
	g.factor.Backward(0, solved)
	if h.Trend > 0 {
		simd.Product(simd.Set, w.sums, simd.Strided[float64]{Data: g.linear, RowStride: 1, ColStride: 1 + d}, solved)
		for i, projected := range w.sums {
			w.linear[i] -= g.trend() * projected
		}
	} else {
		clear(w.linear)
	}
	simd.Multiply(solved, solved, slope)
	g.form.ByPoint(w.sums, &w.pairs, solved)
	for j := range count {
		gradient := dst.VarianceGrad.RawRowView(first + j)[c*d:][:d]
		for a, perLength := range g.scaled.perLength {
			gradient[a] = 2 * h.Amplitude * (w.linear[(1+a)*lanes+j] - w.sums[a*lanes+j]*perLength)
		}
	}
}
