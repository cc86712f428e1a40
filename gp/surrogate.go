package gp

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/simd"
)

// Surrogate approximates the means of processes that have the same runs. It gives the gradient
// of any weighted sum of them, which costs far less than a gradient for each.
//
// It takes 16 points at a time, as panels with a row for each input or process and a column
// for each point. It is not safe for concurrent use, but its clones are independent.
type Surrogate struct {
	centre []float64
	// slopes has a row of coefficients of (1, x̃) for each process. The rest of its mean
	// is in one of the two lists, or in neither if the linear term is enough.
	slopes  *mat.Dense
	singles []sum[float32]
	doubles []sum[float64]

	linear, gradient []float64 // the panels (1, x̃), and of the gradient along them
	single           sumWorkspace[float32]
	double           sumWorkspace[float64]
}

// sum is the weighted sum of correlations in the mean of one process.
type sum[T simd.Float] struct {
	predictor[T]
	process   int
	perLength []T
}

func newSum[T simd.Float](p predictor[T], process int) sum[T] {
	s := sum[T]{p, process, make([]T, p.scaled.inputs)}
	s.rough = true
	convert(s.perLength, p.scaled.perLength)
	return s
}

// NewSurrogate returns about the cheapest surrogate whose mean squared errors, each times the
// weight of its process, add up to no more than the tolerance.
func NewSurrogate(subsets []*Subsets, weights []float64, tolerance float64) *Surrogate {
	first := subsets[0].gp
	s := &Surrogate{centre: first.scaled.centre, slopes: mat.NewDense(len(subsets), len(first.slopes), nil)}
	for c, size := range allot(subsets, weights, tolerance) {
		g, slopes := subsets[c].gp, s.slopes.RawRowView(c)
		if size < len(subsets[c].errors) {
			linear, own := subsets[c].coefficients(size * lanes)
			if copy(slopes, linear); size > 0 {
				s.singles = append(s.singles, newSum(*g.inSingle(linalg.PickRows(g.data.X, subsets[c].runs[:len(own)]), own), c))
			}
			continue
		}
		copy(slopes, g.slopes)
		if slopes[0] += g.hyper.Mean; size == len(subsets[c].errors) {
			s.singles = append(s.singles, newSum(*g.coarse().predictor, c))
		} else {
			s.doubles = append(s.doubles, newSum(g.exact(), c))
		}
	}
	return s
}

// roundingWeight is what rounding counts beside a smooth error. It is noise, which no short step of a sampler escapes.
const roundingWeight = 100

// allot returns the size of each subset, as an index into its errors. The two sizes beyond those stand for all
// the runs, in single and in double precision. It keeps making the enlargement that removes the most error for each added run.
func allot(subsets []*Subsets, weights []float64, tolerance float64) []int {
	at := func(c, size int) (runs, squaredError float64) {
		switch s := subsets[c]; size - len(s.errors) {
		case 0:
			return float64(len(s.gp.weights)), roundingWeight * weights[c] * s.gp.coarse().meanSquare
		case 1:
			return 2 * float64(len(s.gp.weights)), 0
		}
		return float64(size * lanes), weights[c] * subsets[c].errors[size]
	}
	sizes, errors := make([]int, len(subsets)), make([]float64, len(subsets))
	for c := range subsets {
		_, errors[c] = at(c, 0)
	}
	for floats.Sum(errors) > tolerance {
		process, size, most := 0, 0, 0.0
		for c, s := range subsets {
			before, _ := at(c, sizes[c])
			for larger := sizes[c] + 1; larger <= len(s.errors)+1; larger++ {
				if runs, left := at(c, larger); (errors[c]-left)/(runs-before) > most {
					process, size, most = c, larger, (errors[c]-left)/(runs-before)
				}
			}
		}
		sizes[process] = size
		_, errors[process] = at(process, size)
	}
	return sizes
}

// Clone returns the same surrogate with scratch space of its own.
func (s *Surrogate) Clone() *Surrogate {
	return &Surrogate{centre: s.centre, slopes: s.slopes, singles: s.singles, doubles: s.doubles}
}

// exponentialCost is that of a correlation, given the distance, in multiply-adds.
const exponentialCost = 16

// Cost returns the multiply-adds of the means and a gradient at one point. One in single precision counts half.
func (s *Surrogate) Cost() float64 {
	runs := 0
	for _, p := range s.singles {
		runs += len(p.weights) / 2
	}
	for _, p := range s.doubles {
		runs += len(p.weights)
	}
	return float64(runs * (2*len(s.centre) + exponentialCost))
}

// Cost returns the multiply-adds of the means and variances at one point.
func (s Set) Cost() (cost float64) {
	for _, g := range s {
		n := len(g.weights)
		cost += float64(n * (n/2 + g.scaled.inputs + exponentialCost))
	}
	return cost
}

// Means stores the means at the rows of x, which are at most 16, in a panel. Gradient says whether [Surrogate.Gradient] follows.
func (s *Surrogate) Means(dst []float64, x *mat.Dense, gradient bool) {
	if s.linear == nil {
		s.linear = slices.Repeat([]float64{1}, (1+len(s.centre))*lanes)
	}
	for j := range linalg.Rows(x) {
		for a, v := range x.RawRowView(j) {
			s.linear[(1+a)*lanes+j] = v - s.centre[a]
		}
	}
	simd.Product(simd.Set, dst, linalg.Strided(s.slopes), s.linear)
	s.single.addMeans(dst, s.singles, s.linear[lanes:], gradient)
	s.double.addMeans(dst, s.doubles, s.linear[lanes:], gradient)
}

// Gradient returns the panel of Σ weights·∂mean/∂x at the last points. It is valid until the next call.
func (s *Surrogate) Gradient(weights []float64) []float64 {
	s.gradient = resize(s.gradient, len(s.linear))
	simd.Product(simd.Set, s.gradient, simd.Strided[float64]{Data: s.slopes.RawMatrix().Data, RowStride: 1, ColStride: 1 + len(s.centre)}, weights)
	s.single.addGradient(s.gradient[lanes:], s.singles, weights)
	s.double.addGradient(s.gradient[lanes:], s.doubles, weights)
	return s.gradient[lanes:]
}

// sumWorkspace evaluates the sums of one precision.
type sumWorkspace[T simd.Float] struct {
	workspace[T]
	centred   []T
	gradients []T // a panel for each sum
	minusHalf [1]T
}

func (w *sumWorkspace[T]) addMeans(dst []float64, sums []sum[T], centred []float64, gradient bool) {
	if len(sums) == 0 {
		return
	}
	size := len(centred)
	if w.centred == nil {
		w.centred, w.gradients, w.minusHalf[0] = make([]T, size), make([]T, len(sums)*size), -0.5
		w.points, w.scratch = slices.Repeat([]T{1}, inputColumn*lanes+size), make([]T, inputColumn*lanes+size)
	}
	convert(w.centred, centred)
	scaled := w.points[inputColumn*lanes:]
	for i := range sums {
		p := &sums[i]
		w.prepare(p.scaled)
		simd.ScaleRows(scaled, w.centred, p.perLength)
		simd.Multiply(w.scratch[:size], scaled, scaled)
		simd.Product(simd.Set, w.points[lanes:inputColumn*lanes], simd.Strided[T]{Data: w.minusHalf[:]}, w.scratch[:size])
		slope := p.form.Correlate(&w.pairs, w.value, w.slope)
		var total *[lanes]T
		if gradient {
			own, weighted := w.gradients[i*size:][:size], slope // in place, to stay in the L1 cache
			if p.gp.kernel == Cubic {                           // whose slopes are its values, which are still needed
				weighted = w.weighted
			}
			simd.ScaleRows(weighted, slope, p.weights)
			total = p.form.ByPoint(own, &w.pairs, weighted)
			simd.ScaleRows(own, own, p.perLength)
		}
		means := (*[lanes]float64)(dst[p.process*lanes:])
		for j, v := range p.sum(&w.workspace, slope, total) {
			means[j] += float64(v)
		}
	}
}

func (w *sumWorkspace[T]) addGradient(dst []float64, sums []sum[T], weights []float64) {
	if len(sums) == 0 {
		return
	}
	total, own := w.centred, w.scratch[:lanes]
	clear(total)
	for i := range sums {
		convert(own, weights[sums[i].process*lanes:])
		simd.AddScaledColumns(total, w.gradients[i*len(total):], own)
	}
	for i, v := range total {
		dst[i] += float64(v)
	}
}

func convert[T simd.Float](dst []T, from []float64) {
	for i, v := range from[:len(dst)] {
		dst[i] = T(v)
	}
}
