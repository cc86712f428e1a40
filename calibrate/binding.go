package calibrate

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// binding is a term tied to the working coordinates of one prior.
type binding struct {
	// Term differs from the given one in its discrepancy's reference.
	*Term
	given  *Term
	axes   design.Space // of the prior
	inputs []input      // one for each of the term's parameters
	// nuisances are the columns of the data's nuisance parameters.
	nuisances []int
	// batch is the most points that the model is asked about at once.
	batch int
}

// input gives a model's argument as offset + slope·x[column]: a unit coordinate
// of the emulator, whose range need not be the prior's. A direct model gets
// parameter values instead. For a fixed parameter, column is −1.
type input struct {
	column        int
	offset, slope float64
}

const (
	// A batch holds at most largestBatch points, and fewer when its derivatives
	// would take more than batchNumbers numbers.
	largestBatch, batchNumbers = 256, 1 << 22
	// batchUnit is the number of points that an emulator takes in one stride.
	batchUnit = 16
)

func bind(t *Term, prior *Prior) (*binding, error) {
	b := &binding{Term: t, given: t, axes: prior.axes}
	b.batch = min(max(batchNumbers/(t.width*len(t.parameters))/batchUnit, 1)*batchUnit, largestBatch)
	free, fixed := names(prior.free), names(prior.fixed)
	for j, name := range t.parameters {
		in := input{column: slices.Index(free[:prior.declared], name)}
		if at := slices.Index(fixed, name); at >= 0 {
			in.offset = *prior.fixed[at].Fixed
		} else if in.column < 0 {
			return nil, fault.Setting("parameters", "the model's parameter %s is not among the parameters", name).
				WithFix("The nearest is %s.", fault.Nearest(name, slices.Concat(free, fixed)))
		}
		if t.emulator != nil {
			own := t.emulator.Space()[j]
			if in.column < 0 {
				in.offset = own.ToUnit(in.offset)
			} else if axis := prior.axes[in.column]; axis.Log == own.Log {
				in.offset, in.slope = own.ToUnit(axis.Low), own.ToUnit(axis.High)-own.ToUnit(axis.Low)
			} else {
				return nil, fault.Setting("parameters", "%s has another scale than the one it was emulated on", name).
					WithFix("Keep the scale, and choose the prior with prior: uniform or log-uniform.")
			}
		}
		b.inputs = append(b.inputs, in)
	}
	for _, n := range t.data.Nuisances() {
		b.nuisances = append(b.nuisances, slices.Index(free, n.Name))
	}
	var err error
	if t.data.discrepancy.relative() {
		b.Term, err = b.referenced(prior)
	}
	return b, err
}

// need says what is asked of a model.
type need struct {
	variance, gradient bool
	// sketch lets an emulator answer roughly.
	sketch bool
	// seeds, one for each point, ask a direct model for a simulation.
	seeds []uint64
}

// seedsFor returns a seed for each point.
func seedsFor(x *mat.Dense, seed uint64) []uint64 {
	seeds := make([]uint64, rows(x))
	for i := range seeds {
		seeds[i] = rng.Seed(seed, "point", i)
	}
	return seeds
}

// workspace holds one batch's predictions, and the point being scored.
type workspace struct {
	point
	moments emulator.Moments
	headers [5]mat.Dense
	// nuisances are the point's normalisations, and then its sizes.
	nuisances, dNuisances []float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// each predicts at every row i of x, and calls visit with w.point set to it.
// The row is number inBatch of w.moments.
func (b *binding) each(x *mat.Dense, n need, visit func(w *workspace, i, inBatch int)) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for from := 0; from < rows(x); from += b.batch {
		to := min(from+b.batch, rows(x))
		w.release(0)
		if err := b.predict(w, x, from, to, n); err != nil {
			return err
		}
		mark := w.used
		for i := from; i < to; i++ {
			b.load(w, x.RawRowView(i), i-from, n)
			visit(w, i, i-from)
			w.release(mark)
		}
	}
	return nil
}

// predict fills w.moments for the rows [from, to) of x.
func (b *binding) predict(w *workspace, x *mat.Dense, from, to int, n need) error {
	count, d := to-from, len(b.inputs)
	arguments := w.matrix(&w.headers[0], count, d)
	for i := range count {
		u, row := x.RawRowView(from+i), arguments.RawRowView(i)
		for j, in := range b.inputs {
			switch {
			case in.column < 0:
				row[j] = in.offset
			case b.emulator != nil:
				row[j] = in.offset + in.slope*u[in.column]
			default:
				row[j] = valueAt(b.axes[in.column], u[in.column])
			}
		}
	}
	w.moments = emulator.Moments{Mean: w.matrix(&w.headers[1], count, b.width)}
	if n.gradient {
		w.moments.MeanGrad = w.matrix(&w.headers[2], count, b.width*d)
	}
	if n.variance && b.emulator != nil && !b.certain {
		w.moments.Variance = w.matrix(&w.headers[3], count, b.width)
		if n.gradient {
			w.moments.VarianceGrad = w.matrix(&w.headers[4], count, b.width*d)
		}
	}
	switch {
	case b.emulator != nil && n.sketch:
		b.emulator.Sketch(w.moments, arguments)
	case b.emulator != nil:
		b.emulator.Components(w.moments, arguments)
	case n.gradient:
		b.model.Jacobian(w.moments.Mean, w.moments.MeanGrad, arguments)
	case n.seeds != nil && b.model.Simulate != nil:
		return b.model.Simulate(w.moments.Mean, arguments, n.seeds[from:to])
	case b.model.Predict == nil:
		return fault.Setting("sampler.method", "a stochastic simulator has no likelihood").
			WithFix("Use the method abc, or an emulator.")
	default:
		return b.model.Predict(w.moments.Mean, arguments)
	}
	return nil
}

// load sets w.point to the working point u, whose predictions are a row of w.moments.
func (b *binding) load(w *workspace, u []float64, row int, n need) {
	w.mean, w.variance = w.moments.Mean.RawRowView(row), rowOf(w.moments.Variance, row)
	w.dMean, w.dVariance, w.factors, w.dFactors, w.sizes, w.dSizes = nil, nil, nil, nil, nil, nil
	if n.gradient {
		w.dMean, w.dVariance = w.take(len(w.mean)), w.take(len(w.variance))
	}
	if b.nuisances == nil {
		return
	}
	scaling := &b.data.scaling
	w.nuisances, w.factors = w.take(len(b.nuisances)), w.take(len(scaling.classes))
	for a, column := range b.nuisances {
		w.nuisances[a] = valueAt(b.axes[column], u[column])
	}
	scaling.factors(w.factors, w.nuisances)
	w.sizes = w.nuisances[len(scaling.parameters):]
	if n.gradient {
		w.dNuisances, w.dFactors = w.take(len(w.nuisances)), w.take(len(w.factors))
		w.dSizes = w.dNuisances[len(scaling.parameters):]
	}
}

// add adds the term's log likelihood under the density to dst, and its
// gradient to grad if one is needed.
func (b *binding) add(dst []float64, grad, x *mat.Dense, density density, n need) error {
	return b.each(x, n, func(w *workspace, i, inBatch int) {
		value := density.logDensity(&w.point, 1)
		if !numeric.Finite(value) {
			dst[i] = math.Inf(-1)
			return
		}
		if dst[i] += value; n.gradient {
			b.chain(grad.RawRowView(i), x.RawRowView(i), w, inBatch)
		}
	})
}

// chain carries the derivatives in w.point to the working coordinates u.
func (b *binding) chain(grad, u []float64, w *workspace, row int) {
	d := len(b.inputs)
	along := w.take(d)
	accumulate := func(weights, jacobian []float64) {
		for c, weight := range weights {
			if weight != 0 { // an output that is not measured may be NaN
				floats.AddScaled(along, weight, jacobian[c*d:(c+1)*d])
			}
		}
	}
	accumulate(w.dMean, w.moments.MeanGrad.RawRowView(row))
	accumulate(w.dVariance, rowOf(w.moments.VarianceGrad, row))
	for j, in := range b.inputs {
		switch {
		case in.column < 0:
		case b.emulator != nil:
			grad[in.column] += along[j] * in.slope
		default:
			axis := b.axes[in.column]
			grad[in.column] += along[j] * stretch(axis, valueAt(axis, u[in.column]))
		}
	}
	b.data.scaling.chain(w.dNuisances, w.dFactors, w.nuisances)
	for a, column := range b.nuisances {
		grad[column] += w.dNuisances[a] * stretch(b.axes[column], w.nuisances[a])
	}
}

// meanVariance returns the components' variances averaged over some of the
// points, or nil when the term has none.
func (b *binding) meanVariance(x *mat.Dense) []float64 {
	if b.emulator == nil || b.certain {
		return nil
	}
	_, variances := b.variancesAt(numeric.Thin(x, varianceProbes))
	return linalg.ColumnMeans(variances)
}
