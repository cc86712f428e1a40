package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Model is a simulator that is cheap enough to call at every step. Its
// functions take parameter values, one point per row, and fill one row of dst
// for each. They are called concurrently. A NaN in a row rejects that point,
// and an error ends the sampling.
type Model struct {
	Parameters []string
	// Observables name the columns of dst. When nil, they are the data's distinct outputs.
	Observables []string
	Predict     func(dst, points *mat.Dense) error
	// Jacobian, if set, is Predict with derivatives: with d parameters, column
	// j·d + p of jacobian is that of observable j along parameter p.
	Jacobian func(dst, jacobian, points *mat.Dense)
	// Simulate, if set, is the Predict of a stochastic simulator, with one seed
	// for each point. The method abc prefers it, and needs no other.
	Simulate func(dst, points *mat.Dense, seeds []uint64) error
	// InterpolationError, if set, is the typical error of each observable that the model reads off a grid of its own.
	InterpolationError []float64
}

// Function returns the model that calls f for one point at a time. It gets the
// named parameters' values in theta, and stores the data's observables in y.
func Function(parameters []string, f func(y, theta []float64)) Model {
	return Model{Parameters: parameters, Predict: func(dst, points *mat.Dense) error {
		for i := range linalg.Rows(points) {
			f(dst.RawRowView(i), points.RawRowView(i))
		}
		return nil
	}}
}

// Term is the likelihood of one set of data, as a function of some named
// parameters. It is never modified: its methods return new terms.
type Term struct {
	data       *Data
	parameters []string
	// columns gives each measured observable's place among the predicted ones.
	columns []int
	forward forward.Forward
	view    emulator.Emulator // nil for a direct model
	density likelihood.Density
	// coarse gives cheaper densities, the cheapest first, where a shared process makes that one costly.
	coarse []func() likelihood.Density
	// judge returns the findings on the model itself, given its fit.
	judge func(*Fit) []Finding
	// model is the emulator, if it is one that can be made again in other ways.
	model *emulator.Model
}

// Emulated returns the likelihood of data under an emulator. Its covariance
// holds the data's errors, the emulator's variance and what the emulator's
// components leave out. The emulator may also depend on the data's controls, and have a
// grid of its own: see [emulator.View]. [Posterior.Assess] also judges an [emulator.Model] by its own scores.
func Emulated(e emulator.Emulator, data *Data) (*Term, error) {
	model, _ := e.(*emulator.Model)
	judge := func(fit *Fit) []Finding { return summaryOf(e).Findings(data.system, fit) }
	view, err := data.view(e)
	if err != nil {
		return nil, err
	}
	return Term{data: data, parameters: view.Space().Names(), forward: forward.Emulated(view), view: view, judge: judge, model: model}.joined(view.Basis().Observables)
}

// Direct returns the likelihood of data under a model that is called at every point.
func Direct(model Model, data *Data) (*Term, error) {
	model, err := model.View(data.Requests())
	if err != nil {
		return nil, err
	}
	if len(model.Parameters) == 0 || model.Predict == nil && model.Simulate == nil {
		return nil, errors.New("calibrate: a model needs parameters, and Predict or Simulate")
	}
	simulator := forward.Simulator{Predict: model.Predict, Jacobian: model.Jacobian, Simulate: model.Simulate}
	if model.InterpolationError != nil {
		simulator.Dropped, simulator.Residual = data.Requests().Bias(model.InterpolationError)
	}
	f := forward.Direct(simulator, len(model.Observables))
	return Term{data: data, parameters: model.Parameters, forward: f, judge: func(*Fit) []Finding { return nil }}.joined(model.Observables)
}

// joined matches the data with the predicted observables by name.
func (t Term) joined(predicted []string) (_ *Term, err error) {
	if t.columns, err = columnsOf(t.data.observables, predicted); err != nil {
		return nil, err
	}
	return t.prepared()
}

// columnsOf returns the place of each measured observable among the predicted ones.
func columnsOf(measured, predicted []string) ([]int, error) {
	if missing := lists.Without(measured, predicted); len(missing) > 0 {
		return nil, fault.Setting("data", "the model does not predict %s", fault.List(missing)).
			WithFix("The nearest to %s is %s.", missing[0], fault.Nearest(missing[0], predicted))
	}
	place := lists.Places(predicted)
	return lists.Map(measured, func(name string) int { return place[name] }), nil
}

// prepared does all the work that does not depend on the parameters.
func (t Term) prepared() (_ *Term, err error) {
	d := t.data
	typical := d.covariance(d.discrepancy.typical())
	if t.forward, err = t.forward.For(d.observed(), t.columns, typical); err != nil {
		return nil, err
	}
	if d.discrepancy.gridded() && len(d.discrepancy.inferred()) > 0 {
		t.density = t.forward.SharedLikelihood(d.shared(), typical)
		t.coarse = t.coarseDensities(typical)
		return &t, nil
	}
	if t.density, err = t.forward.Likelihood(typical); err != nil {
		return nil, err
	}
	if sizes := d.discrepancy.ranges(d.errors); sizes != nil {
		at := func(sizes []float64) (likelihood.Density, error) { return t.forward.Likelihood(d.covariance(sizes)) }
		t.density = likelihood.Parametric(at).Interpolated(sizes, t.density)
	}
	return &t, nil
}

// coarseDensities returns those of the shared processes on grids of fewer nodes. Each is made when it is first needed.
func (t Term) coarseDensities(typical covariance.Matrix) (densities []func() likelihood.Density) {
	for nodes := gridNodes / 8; likelihood.Costly(t.density) && nodes < gridNodes; nodes *= 2 {
		densities = append(densities, sync.OnceValue(func() likelihood.Density {
			d := *t.data
			d.discrepancy.processes = slices.Clone(d.discrepancy.processes)
			d.discrepancy.placeGrids(nodes)
			return t.forward.SharedLikelihood(d.shared(), typical)
		}))
	}
	return densities
}

// Data returns the term's data.
func (t *Term) Data() *Data { return t.data }

// Emulator returns the [emulator.View] through which the term sees its emulator, or nil for a direct model.
func (t *Term) Emulator() emulator.Emulator { return t.view }

// Renamed returns the term under other names. The map leads from the model's names to the prior's.
func (t *Term) Renamed(names map[string]string) *Term {
	renamed := *t
	renamed.parameters = slices.Clone(t.parameters)
	for j, name := range t.parameters {
		renamed.parameters[j] = cmp.Or(names[name], name)
	}
	return &renamed
}

// WithValues returns the term for other measured values, in the order of
// [Data.Observables], with the same errors.
func (t *Term) WithValues(values []float64) (*Term, error) {
	d, swapped := *t.data, *t
	if len(values) != len(d.values) {
		return nil, fmt.Errorf("calibrate: %d values for %d observables", len(values), len(d.values))
	}
	d.values = lists.Pick(values, inverse(d.place))
	for i, v := range d.values {
		if !numeric.Finite(v) || d.counts && !isCount(v) {
			return nil, fmt.Errorf("calibrate: %s cannot be %g", d.observables[i], v)
		}
	}
	if d.counts {
		d.errors = likelihood.CountErrors(d.values)
	}
	d.discrepancy.reference, swapped.data = d.values, &d
	return swapped.prepared()
}

// WithoutEmulatorError returns the term that takes the emulator's mean for the
// simulator. Its posterior is too narrow, which a closure test should notice.
func (t *Term) WithoutEmulatorError() (*Term, error) {
	exact := *t
	exact.forward = t.forward.WithoutError()
	return exact.prepared()
}

// WithoutGroup returns the term without one group's measurements, or nil if
// there are no others. The nuisance parameters stay.
func (t *Term) WithoutGroup(group string) (*Term, error) {
	keep := lists.Where(len(t.columns), func(i int) bool { return t.data.groups[i] != group })
	if len(keep) == 0 {
		return nil, nil
	}
	rest := *t
	rest.data, rest.columns = t.data.subset(keep), lists.Pick(t.columns, keep)
	return rest.prepared()
}
