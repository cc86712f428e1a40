package emulator

import (
	"cmp"
	"encoding/json"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

const pcaGPName = "pca-gp"

// pcaGP is the family with one Gaussian process for each principal component.
type pcaGP struct {
	inputs     *inputs
	x          *mat.Dense // the inputs of the runs
	unit       *mat.Dense // their unit coordinates, or nil in a record of the first release
	scoreNoise *mat.Dense // the reduction's
	components []*componentGP
	processes  gp.Set
	aliased    aliased
	basis      Basis
	subsets    func() []*gp.Subsets
}

func newPCAGP(r *Reduction, o Options, in *inputs, unit, x *mat.Dense, components []*componentGP, droppedInflation float64) *pcaGP {
	f := &pcaGP{inputs: in, x: x, unit: unit, scoreNoise: r.scoreNoise, components: components}
	var kept []int
	for _, t := range components {
		kept, f.processes = append(kept, t.Index), append(f.processes, t.process)
	}
	if unit != nil && !o.textbook() {
		f.aliased = newAliased(unit, lists.Map(components, f.runNoise))
	}
	f.subsets = sync.OnceValue(func() []*gp.Subsets { return f.subsetsFor(f.probes(nil)) })
	f.basis = r.emptyBasis()
	f.basis.Centre, f.basis.Vectors = r.columns.RawRowView(centreRow), linalg.PickRows(r.vectors, kept)
	f.basis.Dropped, f.basis.Residual = r.dropped(kept)
	floats.Scale(droppedInflation, f.basis.Residual)
	if f.basis.Dropped != nil {
		f.basis.Dropped.Scale(math.Sqrt(droppedInflation), f.basis.Dropped)
	}
	return f
}

// processesOf returns the family of an emulator if it is this one, and otherwise nil.
func processesOf(e Emulator) (f *pcaGP) {
	if m, ok := e.(*Model); ok {
		f, _ = m.family.(*pcaGP)
	}
	return f
}

func (f *pcaGP) Space() design.Space { return f.inputs.space }

func (f *pcaGP) Basis() *Basis { return &f.basis }

func (f *pcaGP) Components(dst Moments, unit *mat.Dense) {
	f.inputs.through(f.processes.Predict, len(f.processes), dst, unit)
	n, d := unit.Dims()
	for i := range n {
		for c, t := range f.components {
			if dst.Variance != nil {
				dst.Variance.RawRowView(i)[c] *= t.Inflation
			}
			if dst.VarianceGrad != nil {
				floats.Scale(t.Inflation, dst.VarianceGrad.RawRowView(i)[c*d:][:d])
			}
		}
	}
	f.aliased.add(dst, unit)
}

func (f *pcaGP) Sketch(dst Moments, unit *mat.Dense) {
	f.inputs.through(f.processes.Sketch, len(f.processes), dst, unit)
}

func (f *pcaGP) leftOut() (means, variances *mat.Dense) { return f.basis.moments(f.crossValidated()) }

// crossValidated returns the components at each run, as predicted without it. It is
// in closed form, with the hyperparameters of all the runs.
func (f *pcaGP) crossValidated() (means, variances *mat.Dense) {
	n, k := linalg.Rows(f.x), len(f.components)
	means, variances = mat.NewDense(n, k, nil), mat.NewDense(n, k, nil)
	parallel.Each(k, func(c int) {
		t := f.components[c]
		mean, variance := t.mean, t.variance
		if mean == nil {
			mean, variance = t.process.LeaveOneOut()
		}
		means.SetCol(c, mean)
		variances.SetCol(c, floats.ScaleTo(make([]float64, n), t.Inflation, variance))
	})
	return means, variances
}

func (f *pcaGP) covariance(c int, unit *mat.Dense) (covariance *mat.Dense, runNoise float64) {
	t := f.components[c]
	covariance = t.process.Covariance(f.inputs.of(unit))
	covariance.Scale(t.Inflation, covariance)
	f.aliased.addCovariance(covariance, c, unit)
	return covariance, f.runNoise(t) * t.Inflation
}

// runNoise is the variance of a typical run: scatter and declared noise.
func (f *pcaGP) runNoise(t *componentGP) float64 {
	if f.scoreNoise == nil {
		return t.Noise
	}
	return t.Noise + numeric.Median(mat.Col(nil, t.Index, f.scoreNoise))
}

func (f *pcaGP) record() (any, []namedArray) {
	return f.inputs.features, []namedArray{{"inputs", &f.x, false}, {"unit", &f.unit, true}}
}

// restorePCAGP factorises each component again.
func restorePCAGP(r *Reduction, header modelHeader, record Record) (family, error) {
	in, err := compileInputs(header.Space, header.Options)
	if err != nil {
		return nil, err
	}
	var x, unit *mat.Dense
	if err := cmp.Or(record.restore([]namedArray{{"inputs", &x, false}, {"unit", &unit, true}}), json.Unmarshal(header.Features, &in.features)); err != nil {
		return nil, err
	}
	components, err := r.condition(x, header.Trained.Processes)
	if err != nil {
		return nil, err
	}
	return newPCAGP(r, header.Options, in, unit, x, components, header.Trained.DroppedInflation), nil
}
