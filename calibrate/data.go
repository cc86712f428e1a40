package calibrate

import (
	"cmp"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Data are measurements under an error model. They are never modified.
type Data struct {
	system string
	// The other fields are in the order of [Measurements.sorted], and place gives
	// each row's index in them. Exported methods keep to the rows' own order.
	place    []int
	requests Requests
	// observables are the distinct names of the requests.
	observables []string
	// files and lines say where each row was read, if that is known.
	files  []string
	lines  []int
	values []float64
	groups []string
	x      []float64
	// u is x divided by the span of its group.
	u      []float64
	counts bool
	of     string // as in the error model
	// errors is the measurements' own covariance. For counts it is the rough
	// max(n, 1), which the likelihood does not use.
	errors covariance.Matrix
	// parts sum to errors. They are nil unless some part scales with the prediction.
	parts          errorParts
	proportional   string // the setting that chose them
	discrepancy    discrepancy
	normalisations []Parameter
	scaling        likelihood.Scaling
}

// NewData applies an error model to measurements. It reports as input faults
// all that is wrong with either, so call it before any simulator run.
func NewData(m Measurements, model ErrorModel) (*Data, error) {
	if err := cmp.Or(m.check(), checkOf(model.Of)); err != nil {
		return nil, err
	}
	m, place := m.sorted()
	observables := lists.Pick(m.Requests().Subset(place).Names(), inverse(place))
	d := &Data{
		system: m.System, place: place, requests: m.Requests(), observables: observables, values: m.Values, files: m.Files, lines: m.Lines,
		groups: m.Groups, x: m.X, counts: model.Likelihood == "poisson", proportional: model.Proportional, of: model.Of,
	}
	if d.groups == nil {
		d.groups = make([]string, len(d.values))
	}
	if d.x == nil {
		d.x = slices.Repeat([]float64{math.NaN()}, len(d.values))
	}
	d.u = d.spanFractions()
	var err error
	switch {
	case !slices.Contains([]string{"", "auto", "all", "none"}, model.Proportional):
		err = fault.Setting("data.proportional", "unknown choice %q", model.Proportional).WithFix("Write auto, all or none.")
	case d.counts:
		err = d.useCounts(m, model)
	case cmp.Or(model.Likelihood, "gaussian") != "gaussian":
		err = fault.Setting("data.likelihood", "unknown likelihood %q", model.Likelihood).WithFix("Write gaussian or poisson.")
	case m.Covariance != nil:
		err = d.useCovariance(m, model)
	default:
		err = d.useErrors(m, model)
	}
	if err != nil {
		return nil, err
	}
	if model.Proportional == "none" || !d.parts.proportional() {
		d.parts = nil
	}
	if d.discrepancy, err = newDiscrepancy(d, model); err != nil {
		return nil, err
	}
	if m.Covariance == nil {
		if err = d.checkErrors(m); err != nil {
			return nil, err
		}
	}
	if err = d.addNormalisations(model.Normalisation); err != nil {
		return nil, err
	}
	return d, nil
}

// Sigma returns the total standard deviation of each measurement, without any
// discrepancy or inferred noise. For a count n it is √max(n, 1).
func (d *Data) Sigma() []float64 { return lists.Pick(d.sigma(), d.place) }

func (d *Data) sigma() []float64 { return lists.Map(d.errors.Variances(), math.Sqrt) }

// Transformable says of each observable whether its measurement is precise enough
// for an emulator to transform it, as [emulator.Fit] asks. Nil data return nil.
func (d *Data) Transformable(observables []string) []bool {
	if d == nil {
		return nil
	}
	sigma := d.sigmaWithNormalisations()
	precise := lists.Generate(len(sigma), func(i int) bool { return emulator.Transformable(d.values[i], sigma[i]) })
	return d.requests.Transformable(precise, observables)
}

// Nuisances returns the parameters that the error model adds to the posterior.
func (d *Data) Nuisances() []Parameter {
	return slices.Concat(d.normalisations, d.discrepancy.inferred())
}

// Values returns the measured values.
func (d *Data) Values() []float64 { return lists.Pick(d.values, d.place) }

// Observables returns a distinct name for each measurement: see [emulator.Requests.Names].
func (d *Data) Observables() []string { return lists.Pick(d.observables, d.place) }

// Groups lists the groups in order of first appearance. Data without any have
// one, whose name is empty.
func (d *Data) Groups() []string {
	return lists.Distinct(lists.Pick(d.groups, d.place))
}

func (d *Data) observed() likelihood.Observed {
	return likelihood.Observed{Names: d.observables, Values: d.values, Counts: d.counts, Scaling: d.scaling}
}

// normalised multiplies predictions by their normalisations' factors, in place.
func (d *Data) normalised(y, factors []float64) []float64 {
	for i := range y {
		y[i] *= d.scaling.Of(i, factors)
	}
	return y
}

func (d *Data) spanFractions() []float64 {
	u := slices.Clone(d.x)
	_, groups := lists.Partition(d.groups)
	for _, members := range groups {
		x := numeric.KeepFinite(lists.Pick(d.x, members))
		span := 1.0 // a single bin has no span, and needs none within its group
		if len(x) > 0 {
			span = cmp.Or(slices.Max(x)-slices.Min(x), span)
		}
		for _, i := range members {
			u[i] /= span
		}
	}
	return u
}

// needX refuses a correlation in x between rows that lack one.
func (d *Data) needX(key string, members []int) error {
	for _, i := range members {
		if len(members) > 1 && !numeric.Finite(d.u[i]) {
			return fault.Setting(key, "a correlation length needs an x for every bin, and %s has none", d.observables[i]).
				WithFix("Add the column x to the data.")
		}
	}
	return nil
}

// matching marks the observables whose group matches any of the patterns, or
// all of them when there is no pattern.
func (d *Data) matching(key string, patterns Patterns) ([]bool, error) {
	marked := slices.Repeat([]bool{len(patterns) == 0}, len(d.groups))
	for _, pattern := range patterns {
		found := false
		for i, group := range d.groups {
			if glob.Match(pattern, group) {
				marked[i], found = true, true
			}
		}
		if !found {
			return nil, fault.Setting(key, "no group matches %q", pattern).
				WithFix("Correct or remove it. The groups are: %s.", cmp.Or(fault.List(d.Groups()), "none"))
		}
	}
	return marked, nil
}

// subset returns some of the rows, given in increasing order.
func (d Data) subset(keep []int) *Data {
	d.observables, d.values, d.groups = lists.Pick(d.observables, keep), lists.Pick(d.values, keep), lists.Pick(d.groups, keep)
	d.x, d.u, d.errors = lists.Pick(d.x, keep), lists.Pick(d.u, keep), d.errors.Subset(keep)
	if d.parts != nil {
		d.parts = d.parts.subset(keep)
	}
	d.discrepancy, d.scaling.Class = d.discrepancy.subset(keep), lists.Pick(d.scaling.Class, keep)
	d.place, d.requests, d.files, d.lines = lists.Among(d.place, keep), d.requests.Subset(keep), lists.Pick(d.files, keep), lists.Pick(d.lines, keep)
	return &d
}

// CurvePoints returns the curves on which the data's groups and x put plainly named
// observables, for [emulator.Runs]. Nil data have none.
func (d *Data) CurvePoints() map[string]string {
	if d == nil {
		return nil
	}
	return emulator.CurvePoints(d.requests.Outputs, d.groups, d.x)
}
