package gp

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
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

// Predict fills dst for the points, one per row of x, on the calling goroutine.
// It takes points 16 at a time. A point's result does not depend on its batch.
func (s Set) Predict(dst Moments, x *mat.Dense) {
	w := doubles.Get().(*workspace[float64])
	defer doubles.Put(w)
	for c, g := range s {
		g.predict(dst, c, x, w)
	}
}

// Sketch is Predict for Mean and MeanGrad alone. It works in single precision,
// twice as fast, for each process whose own uncertainty hides the rounding.
func (s Set) Sketch(dst Moments, x *mat.Dense) {
	w := singles.Get().(*workspace[float32])
	defer singles.Put(w)
	for c, g := range s {
		if p := g.coarse(); p != nil {
			p.means(dst, c, x, w)
			continue
		}
		double := doubles.Get().(*workspace[float64])
		g.exact().means(dst, c, x, double)
		doubles.Put(double)
	}
}

// workspace is the scratch space for one panel of points.
type workspace[T simd.Float] struct {
	pairs[T]
	value, slope, weighted []T // runs × 16
	linear, sums           []T // (1 + inputs) × 16
}

var (
	doubles = sync.Pool{New: func() any { return new(workspace[float64]) }}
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
	return predictor[float64]{g, g.kernel.double(), g.scaled, g.weights, false}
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
		// Where the kernel is its own slope, a sketch has the sums already. Exact
		// means are always summed the one way, so that their bits never differ.
		if !p.rough || sums == nil || &slope[0] != &w.value[0] {
			sums = (*[lanes]T)(w.sums)
			simd.Product(simd.Set, sums[:], simd.Strided[T]{Data: p.weights, ColStride: 1}, w.value)
		}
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

func (g *GP) predict(dst Moments, c int, x *mat.Dense, w *workspace[float64]) {
	w.prepare(g.scaled)
	for first := 0; first < x.RawMatrix().Rows; first += lanes {
		slope := g.exact().panel(dst, c, x, first, w)
		if dst.Variance != nil || dst.VarianceGrad != nil {
			g.variances(dst, c, x, first, w, slope)
		}
	}
}

// variances evaluates Noise + Amplitude·(c(x, x) − cᵀC⁻¹c), where c is the
// column of the point's covariances with the runs, and its gradient.
func (g *GP) variances(dst Moments, c int, x *mat.Dense, first int, w *workspace[float64], slope []float64) {
	h, d, count := g.hyper, g.scaled.inputs, min(lanes, x.RawMatrix().Rows-first)
	solved, scratch := w.value, w.value
	if dst.VarianceGrad != nil { // the gradient needs the correlations too
		solved = w.weighted
		copy(solved, w.value)
		if &slope[0] == &w.value[0] {
			scratch = w.slope
		}
	}
	g.addTrend(solved, w, x, first)
	if count == 1 {
		g.factor.ForwardColumn(solved)
	} else {
		g.factor.Forward(0, solved)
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
	g.kernel.double().ByPoint(w.sums, &w.pairs, solved)
	for j := range count {
		gradient := dst.VarianceGrad.RawRowView(first + j)[c*d:][:d]
		for a, perLength := range g.scaled.perLength {
			gradient[a] = 2 * h.Amplitude * (w.linear[(1+a)*lanes+j] - w.sums[a*lanes+j]*perLength)
		}
	}
}

// sketchTolerance is the rounding error, in predictive sds, that Sketch accepts.
const sketchTolerance = 0.03

// singlePrecision returns the process's means in single precision, or nil if
// that shows at some of the runs, where the process is at its most certain.
func (g *GP) singlePrecision() *predictor[float32] {
	p := &predictor[float32]{g, g.kernel.single(), newScaled[float32](g.data.X, g.scaled.centre, false), make([]float32, len(g.weights)), true}
	p.scaled.setRuns(g.data.X, g.hyper.Lengths)
	for i, weight := range g.weights {
		p.weights[i] = float32(weight)
	}
	n := min(lanes, len(g.residual))
	probes := g.data.X.Slice(0, n, 0, g.scaled.inputs).(*mat.Dense)
	exact := Moments{Mean: mat.NewDense(n, 1, nil), Variance: mat.NewDense(n, 1, nil)}
	rounded := Moments{Mean: mat.NewDense(n, 1, nil)}
	Set{g}.Predict(exact, probes)
	p.means(rounded, 0, probes, new(workspace[float32]))
	for i := range n {
		if !(math.Abs(rounded.Mean.At(i, 0)-exact.Mean.At(i, 0)) < sketchTolerance*math.Sqrt(exact.Variance.At(i, 0))) {
			return nil
		}
	}
	return p
}
