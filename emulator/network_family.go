package emulator

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
)

const networkName = "network"

// networks is the family with a [curveNetwork] for each of some curves. The other
// observables have an emulator of their own, whose components come first.
type networks struct {
	inputs   *inputs
	x        *mat.Dense // the inputs of the runs
	distance *distance
	aliased  aliased // of the curves' components
	curves   []*curveNetwork
	rest     *Model // or nil
	basis    Basis
	// means and variances are the curves' cross-validated components.
	means, variances *mat.Dense
}

// distance is the variance g of a Gaussian process that knows the runs' places, in units of
// its mean at a run that is left out. It is 0 at the runs, about 1 between them, and grows outside.
type distance struct {
	process *gp.GP
	unit    float64
	leftOut []float64 // g at each run, without that run
}

func newDistance(x *mat.Dense) (*distance, error) {
	n, d := x.Dims()
	h := gp.Hyperparameters{Amplitude: 1, Lengths: slices.Repeat([]float64{distanceLength * math.Sqrt(float64(d))}, d), Noise: distanceNoise}
	process, err := gp.New(roughKernel, gp.Data{X: x, Y: make([]float64, n)}, h)
	if err != nil {
		return nil, err
	}
	_, variances := process.LeaveOneOut()
	unit := stat.Mean(variances, nil)
	return &distance{process, unit, floats.ScaleTo(variances, 1/unit, variances)}, nil
}

// findAliases gives each component the variance of the terms that the design cannot see, in proportion to its own.
func (f *networks) findAliases(r *Reduction) {
	spreads := perColumn(f.means, func(_ int, z []float64) float64 { return stat.Variance(z, nil) + math.SmallestNonzeroFloat64 })
	noise := linalg.ColumnMeans(f.variances)
	f.aliased = newAliased(linalg.PickRows(r.design, r.about.Used), floats.DivTo(noise, noise, spreads))
	for _, variances := range f.aliased.variances {
		floats.Mul(variances, spreads)
	}
}

func (f *networks) Space() design.Space { return f.inputs.space }

func (f *networks) Basis() *Basis { return &f.basis }

// first returns the place of the curves' first component.
func (f *networks) first() int {
	if f.rest == nil {
		return 0
	}
	return f.rest.info.Components
}

func (f *networks) Components(dst Moments, unit *mat.Dense) { f.both((*Model).Components, dst, unit) }

func (f *networks) Sketch(dst Moments, unit *mat.Dense) {
	f.both((*Model).Sketch, Moments{Mean: dst.Mean, MeanGrad: dst.MeanGrad}, unit)
}

func (f *networks) both(predictRest func(*Model, Moments, *mat.Dense), dst Moments, unit *mat.Dense) {
	first, k := f.first(), linalg.Rows(f.basis.Vectors)
	if f.rest != nil {
		predictRest(f.rest, columnsOf(dst, 0, first, k), unit)
	}
	f.inputs.through(f.predict, k-first, columnsOf(dst, first, k, k), unit)
	f.aliased.add(columnsOf(dst, first, k, k), unit)
}

var distanceScratches = sync.Pool{New: func() any { return new([2]mat.Dense) }}

// predict gives the curves' components at some inputs.
func (f *networks) predict(dst Moments, x *mat.Dense) {
	n, d := x.Dims()
	s := distanceScratches.Get().(*[2]mat.Dense)
	defer distanceScratches.Put(s)
	g, gradients := reshaped(&s[0], n, 1), reshaped(&s[1], n, d)
	if dst.VarianceGrad != nil {
		gp.Set{f.distance.process}.Predict(Moments{Variance: g, VarianceGrad: gradients}, x)
		floats.Scale(1/f.distance.unit, gradients.RawMatrix().Data)
	} else if dst.Variance != nil {
		gp.Set{f.distance.process}.Predict(Moments{Variance: g}, x)
	}
	for i := range n {
		from := 0
		row := func(m *mat.Dense, width int) []float64 {
			if m == nil {
				return nil
			}
			return m.RawRowView(i)[from*width:]
		}
		for _, c := range f.curves {
			own := pointMoments{row(dst.Mean, 1), row(dst.Variance, 1), row(dst.MeanGrad, d), row(dst.VarianceGrad, d)}
			c.predict(own, x.RawRowView(i), g.At(i, 0)/f.distance.unit, gradients.RawRowView(i))
			from += len(c.Nodes)
		}
	}
}

func (f *networks) leftOut() (means, variances *mat.Dense) {
	if f.rest == nil {
		return f.basis.moments(f.means, f.variances)
	}
	means, variances = f.rest.family.(*pcaGP).crossValidated()
	return f.basis.moments(linalg.Beside(means, f.means), linalg.Beside(variances, f.variances))
}

// covariance takes the part of the variance that grows with g for the distance's process,
// and the part that is left at the runs for their noise.
func (f *networks) covariance(c int, unit *mat.Dense) (covariance *mat.Dense, runNoise float64) {
	if c < f.first() {
		return f.rest.ComponentCovariance(c, unit)
	}
	c -= f.first()
	curves, place := f.curves, c
	for ; c >= len(curves[0].Nodes); curves = curves[1:] {
		c -= len(curves[0].Nodes)
	}
	own, x := curves[0], f.inputs.of(unit)
	sds, variances := make([]float64, linalg.Rows(x)), make([]float64, len(own.Nodes))
	for i := range sds {
		own.predict(pointMoments{variance: variances}, x.RawRowView(i), 1, nil)
		sds[i] = math.Sqrt(variances[c])
		runNoise += (own.AtRuns + (1-own.AtRuns)*distanceNoise/f.distance.unit) * variances[c] / float64(len(sds))
	}
	covariance = f.distance.process.Covariance(x)
	for i, sd := range sds {
		row := covariance.RawRowView(i)
		floats.Mul(row, sds)
		floats.Scale(sd*(1-own.AtRuns)/f.distance.unit, row)
	}
	f.aliased.addCovariance(covariance, place, unit)
	return covariance, runNoise
}

// conditioned varies only the other observables' emulator, as does restructured.
func (f *networks) conditioned(_ *Reduction, rows []int) family {
	return f.withRest(func(v varied) family { return v.conditioned(f.rest.reduction, rows) })
}

func (f *networks) restructured(ctx context.Context, _ *Reduction, o Options, s Structure) family {
	return f.withRest(func(v varied) family { return v.restructured(ctx, f.rest.reduction, o, s) })
}

func (f networks) withRest(vary func(varied) family) family {
	if f.rest != nil {
		f.rest = f.rest.with(vary(f.rest.family.(varied)))
	}
	if f.rest == nil {
		return nil
	}
	return &f
}

// networksHeader is the family's part of a record's header. Rest is the header of
// the other observables' emulator, whose arrays have restPrefix before their names.
type networksHeader struct {
	Curves []*curveNetwork `json:"curves"`
	Rest   json.RawMessage `json:"rest,omitempty"`
}

const restPrefix = "rest/"

// named lists the arrays of a record. Offsets has the basis's Centre and Residual as rows.
func (f *networks) named(offsets **mat.Dense) []namedArray {
	return []namedArray{
		{"inputs", &f.x, false}, {"basis_offsets", offsets, false}, {"basis_vectors", &f.basis.Vectors, false}, {"basis_dropped", &f.basis.Dropped, true},
		{"left_out_means", &f.means, false}, {"left_out_variances", &f.variances, false},
	}
}

func (f *networks) record() (any, []namedArray) {
	header, arrays := networksHeader{Curves: f.curves}, f.named(new(linalg.Stack([][]float64{f.basis.Centre, f.basis.Residual})))
	if f.rest != nil {
		rest := f.rest.Record()
		header.Rest, arrays = rest.Header, append(arrays, rest.prefixed(restPrefix)...)
	}
	return header, arrays
}

func restoreNetworks(r *Reduction, header modelHeader, record Record) (family, error) {
	var (
		own     networksHeader
		offsets *mat.Dense
	)
	f := &networks{basis: r.emptyBasis()}
	in, err := compileInputs(header.Space, header.Options)
	if err = cmp.Or(err, record.restore(f.named(&offsets)), json.Unmarshal(header.Features, &own)); err != nil {
		return nil, err
	}
	f.inputs, f.curves, f.basis.Centre, f.basis.Residual = in, own.Curves, offsets.RawRowView(0), offsets.RawRowView(1)
	for _, c := range f.curves {
		c.haar = newHaar(len(c.Nodes))
	}
	f.findAliases(r)
	if f.distance, err = newDistance(f.x); err != nil || own.Rest == nil {
		return f, err
	}
	f.rest, err = Restore(record.within(restPrefix, own.Rest))
	return f, err
}
