package calibrate

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// boundTerm is a term as a function of the working coordinates of one prior.
type boundTerm struct {
	// Term differs from the given one in the errors that are fractions of the best fit.
	*Term
	given     *Term
	best      []float64    // that fit's working point, or nil if none is needed
	axes      design.Space // of the prior
	arguments []argument   // one for each of the term's parameters
	// nuisances are the columns of the data's nuisance parameters.
	nuisances []int
	// batch is the most points that the model is asked about at once.
	batch int
}

// argument is a function of one column of a point. For a fixed parameter, it is
// constant and column is −1.
type argument struct {
	column int
	forward.Argument
}

const (
	// A batch holds at most largestBatch points, and fewer when its derivatives
	// would take more than batchNumbers numbers.
	largestBatch, batchNumbers = 256, 1 << 22
	// batchUnit is the number of points that an emulator takes in one stride.
	batchUnit = 16
)

func bind(t *Term, prior *Prior) (_ *boundTerm, err error) {
	b := &boundTerm{Term: t, given: t, axes: prior.axes}
	b.batch = min(max(batchNumbers/(t.forward.Traits().Outputs*len(t.parameters))/batchUnit, 1)*batchUnit, largestBatch)
	free, fixed := names(prior.free), names(prior.fixed)
	for j, name := range t.parameters {
		a, axis := argument{column: slices.Index(free[:prior.declared], name)}, design.Range{}
		if at := slices.Index(fixed, name); at >= 0 {
			axis.Low, axis.High = *prior.fixed[at].Fixed, *prior.fixed[at].Fixed
		} else if a.column >= 0 {
			axis = prior.axes[a.column]
		} else {
			return nil, fault.Setting("parameters", "the model's parameter %s is not among the parameters", name).
				WithFix("The nearest is %s.", fault.Nearest(name, slices.Concat(free, fixed)))
		}
		if a.Argument, err = t.forward.Argument(j, axis); err != nil {
			return nil, err
		}
		b.arguments = append(b.arguments, a)
	}
	b.nuisances = lists.Map(t.data.Nuisances(), func(n Parameter) int { return slices.Index(free, n.Name) })
	if t.data.discrepancy.relative() || t.data.parts != nil {
		err = b.refer(prior)
	}
	return b, err
}

// argumentsAt stores the model's arguments at the working points x from a row on, and returns dst.
func (b *boundTerm) argumentsAt(dst, x *mat.Dense, from int) *mat.Dense {
	for i := range linalg.Rows(dst) {
		u, row := x.RawRowView(from+i), dst.RawRowView(i)
		for j, a := range b.arguments {
			row[j] = a.At(u[max(a.column, 0)])
		}
	}
	return dst
}

// allArguments returns the model's arguments at all the working points.
func (b *boundTerm) allArguments(x *mat.Dense) *mat.Dense {
	return b.argumentsAt(mat.NewDense(linalg.Rows(x), len(b.arguments), nil), x, 0)
}

// sizeColumns returns the columns of the discrepancy's inferred sizes.
func (b *boundTerm) sizeColumns() []int { return b.nuisances[len(b.data.normalisations):] }

// seedsFor returns a seed for each point.
func seedsFor(x *mat.Dense, seed uint64) []uint64 {
	return lists.Generate(linalg.Rows(x), func(i int) uint64 { return rng.Seed(seed, "point", i) })
}

// workspace holds one batch's predictions, and the point being scored.
type workspace struct {
	likelihood.Point
	moments emulator.Moments
	headers [5]mat.Dense
	// nuisances are the point's normalisations, and then its sizes.
	nuisances, dNuisances []float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// each predicts at every row i of x, and calls visit with w.Point set to it.
// The row is number inBatch of w.moments.
func (b *boundTerm) each(x *mat.Dense, r forward.Request, visit func(w *workspace, i, inBatch int)) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for from := 0; from < linalg.Rows(x); from += b.batch {
		to := min(from+b.batch, linalg.Rows(x))
		w.Release(0)
		if err := b.predict(w, x, from, to, r); err != nil {
			return err
		}
		mark := w.Mark()
		for i := from; i < to; i++ {
			b.loadPoint(w, x.RawRowView(i), w.moments.Mean.RawRowView(i-from), linalg.Row(w.moments.Variance, i-from), r.Gradient)
			visit(w, i, i-from)
			w.Release(mark)
		}
	}
	return nil
}

// predict fills w.moments for the rows [from, to) of x.
func (b *boundTerm) predict(w *workspace, x *mat.Dense, from, to int, r forward.Request) error {
	count, d, traits := to-from, len(b.arguments), b.forward.Traits()
	w.moments = emulator.Moments{Mean: w.Matrix(&w.headers[1], count, traits.Outputs)}
	if r.Gradient {
		w.moments.MeanGrad = w.Matrix(&w.headers[2], count, traits.Outputs*d)
	}
	if r.Variance && traits.Uncertain {
		w.moments.Variance = w.Matrix(&w.headers[3], count, traits.Outputs)
		if r.Gradient {
			w.moments.VarianceGrad = w.Matrix(&w.headers[4], count, traits.Outputs*d)
		}
	}
	if r.Seeds != nil {
		r.Seeds = r.Seeds[from:to]
	}
	return b.forward.Evaluate(w.moments, b.argumentsAt(w.Matrix(&w.headers[0], count, d), x, from), r)
}

// loadPoint sets w.Point to the working point u, given the predictions there.
func (b *boundTerm) loadPoint(w *workspace, u, mean, variance []float64, gradient bool) {
	w.Mean, w.Variance = mean, variance
	w.DMean, w.DVariance, w.Factors, w.DFactors, w.Sizes, w.DSizes = nil, nil, nil, nil, nil, nil
	if gradient {
		w.DMean, w.DVariance = w.Take(len(w.Mean)), w.Take(len(w.Variance))
	}
	if len(b.nuisances) == 0 {
		return
	}
	scaling := &b.data.scaling
	w.nuisances, w.Factors = w.Take(len(b.nuisances)), w.Take(len(scaling.Classes))
	for a, column := range b.nuisances {
		w.nuisances[a] = valueAt(b.axes[column], u[column])
	}
	scaling.Factors(w.Factors, w.nuisances)
	w.Sizes = w.nuisances[len(b.data.normalisations):]
	if gradient {
		w.dNuisances, w.DFactors = w.Take(len(w.nuisances)), w.Take(len(w.Factors))
		w.DSizes = w.dNuisances[len(b.data.normalisations):]
	}
}

// add adds the term's log likelihood to dst, and its gradient to grad unless that is nil.
func (b *boundTerm) add(dst []float64, grad, x *mat.Dense) error {
	return b.each(x, forward.Request{Variance: true, Gradient: grad != nil}, func(w *workspace, i, inBatch int) {
		value := b.density.LogDensity(&w.Point, 1)
		if !numeric.Finite(value) {
			dst[i] = math.Inf(-1)
			return
		}
		if dst[i] += value; grad != nil {
			b.chain(grad.RawRowView(i), x.RawRowView(i), w, inBatch)
		}
	})
}

// chain carries the derivatives in w.Point to the working coordinates u.
func (b *boundTerm) chain(grad, u []float64, w *workspace, row int) {
	d := len(b.arguments)
	along := w.Take(d)
	accumulate := func(weights, jacobian []float64) {
		for c, weight := range weights {
			if weight != 0 { // an output that is not measured may be NaN
				floats.AddScaled(along, weight, jacobian[c*d:(c+1)*d])
			}
		}
	}
	accumulate(w.DMean, w.moments.MeanGrad.RawRowView(row))
	accumulate(w.DVariance, linalg.Row(w.moments.VarianceGrad, row))
	b.chainArguments(grad, u, along)
	b.chainNuisances(grad, w)
}

// chainArguments adds a gradient along the model's arguments to one along u.
func (b *boundTerm) chainArguments(grad, u, along []float64) {
	for j, a := range b.arguments {
		if a.column >= 0 {
			grad[a.column] += along[j] * a.Slope(u[a.column])
		}
	}
}

func (b *boundTerm) chainNuisances(grad []float64, w *workspace) {
	b.data.scaling.Chain(w.dNuisances, w.DFactors, w.nuisances)
	for a, column := range b.nuisances {
		grad[column] += w.dNuisances[a] * jacobian(b.axes[column], w.nuisances[a])
	}
}

// ComponentPrecision says how much the errors of an emulated term's components matter
// at the working points x. It returns the points in that emulator's unit coordinates,
// and −∂² ln L/∂z² for each component z. That is the inverse of a sum of two
// variances: the emulator's own, and the one with which the data determine z.
//
// A density that is blurred by a variance S obeys the heat equation,
// ∂L/∂S = ½ ∂²L/∂z², so its first derivatives give that curvature.
func (p *Posterior) ComponentPrecision(term int, x *mat.Dense) (unit, precision *mat.Dense) {
	b := p.terms[term]
	precision = mat.NewDense(linalg.Rows(x), b.forward.Traits().Outputs, nil)
	_ = b.each(x, forward.Request{Variance: true, Gradient: true}, func(w *workspace, i, _ int) { // only a simulator can fail
		b.density.LogDensity(&w.Point, 1)
		for c, slope := range w.DVariance {
			if curvature := w.DMean[c]*w.DMean[c] - 2*slope; numeric.Finite(curvature) {
				precision.Set(i, c, max(0, curvature))
			}
		}
	})
	return b.allArguments(x), precision
}
