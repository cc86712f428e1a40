package calibrate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Derived is one entry of a workflow's `derived:`, where a bare text is short
// for `{formula: text}`.
type Derived struct {
	Formula string             `json:"formula" yaml:"formula" jsonschema:"description=A formula of the parameters and outputs and other derived quantities and of the curve's variable."`
	Label   string             `json:"label,omitempty" yaml:"label,omitempty" jsonschema:"description=The name shown in figures."`
	Over    *Over              `json:"over,omitempty" yaml:"over,omitempty" jsonschema:"description=Makes the quantity a curve over this variable."`
	At      map[string]float64 `json:"at,omitempty" yaml:"at,omitempty" jsonschema:"description=The setting of each control at which the formula's outputs are taken."`
}

// UnmarshalYAML accepts a bare formula.
func (d *Derived) UnmarshalYAML(decode func(any) error) error {
	type long Derived
	return decodeShort(decode, &d.Formula, (*long)(d))
}

// Over is the variable of a curve.
type Over struct {
	Name   string    `json:"name" yaml:"name" jsonschema:"description=The variable's name in the formula."`
	Range  []float64 `json:"range" yaml:"range" jsonschema:"description=Its first and last value.,minItems=2,maxItems=2"`
	Points int       `json:"points,omitempty" yaml:"points,omitempty" jsonschema:"description=The number of values; 41 by default."`
	Scale  string    `json:"scale,omitempty" yaml:"scale,omitempty" jsonschema:"description=With log the values are evenly spaced in their logarithm.,enum=linear,enum=log"`
}

func (o *Over) parameter() Parameter { return Parameter{Name: o.Name, Range: o.Range, Scale: o.Scale} }

const (
	curvePoints, mostCurvePoints = 41, 2000
	// bandDraws is the number of draws behind a prior band or a curve's, which
	// puts the edges within 0.03 sd.
	bandDraws = 4000
)

// Quantity is a derived number.
type Quantity struct {
	Summary
	Prior Band `json:"prior"`
	// Draws has one value for each draw of the posterior.
	Draws []float64 `json:"-"`
}

// Curve is a derived function of one variable, with a band at each X.
type Curve struct {
	Name      string    `json:"name"`
	Label     string    `json:"label,omitempty"`
	Variable  string    `json:"variable"`
	X         []float64 `json:"x"`
	Prior     []Band    `json:"prior"`
	Posterior []Band    `json:"posterior"`
}

// CheckDerived reports mistakes in derived quantities before any run. The outputs that they use must be those of the predictors.
func CheckDerived(derived map[string]Derived, parameters []Parameter, predictors ...Predictor) error {
	all, err := parseDerived(derived, names(WithoutControls(parameters)))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err != nil {
			break
		} else if q := all[name]; predictors == nil && q.outputs != nil {
			_, err = q.compile(slices.Concat(q.parameters, q.derived))
		} else {
			_, err = q.resolve(predictors)
		}
	}
	return err
}

// OutputsUsed makes those checks of derived quantities that need no model, and lists the names that can only be outputs.
func OutputsUsed(derived map[string]Derived, parameters []Parameter) (outputs []Operand, _ error) {
	all, err := parseDerived(derived, names(WithoutControls(parameters)))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		outputs = append(outputs, all[name].outputs...)
	}
	return outputs, err
}

func (d Derived) check(name string, parameters []string) error {
	key, o := "derived."+name, d.Over
	switch {
	case slices.Contains(parameters, name):
		return fault.Setting(key, "a parameter has this name already")
	case o == nil:
		return nil
	case slices.Contains(parameters, o.Name):
		return fault.Setting(key+".over.name", "%s is a parameter, and a curve needs a variable of its own", o.Name)
	case o.Points != 0 && (o.Points < 2 || o.Points > mostCurvePoints):
		return fault.Setting(key+".over.points", "a curve has from 2 to %d points", mostCurvePoints)
	}
	return o.parameter().check(key + ".over")
}

// grid returns the variable's values, or nil for a quantity that has none.
func (o *Over) grid() []float64 {
	if o == nil {
		return nil
	}
	n := cmp.Or(o.Points, curvePoints)
	return lists.Generate(n, func(i int) float64 { return valueAt(o.parameter().Axis(), float64(i)/float64(n-1)) })
}

// parse reads derived quantities of the declared parameters, and of those that only the predictors have.
func (p *Posterior) parse(derived map[string]Derived, predictors []Predictor) (quantities, error) {
	parameters := slices.Concat(names(p.free), names(p.fixed))
	for _, s := range predictors {
		for _, own := range names(WithoutControls(s.Parameters)) {
			parameters = append(parameters, cmp.Or(s.Rename[own], own))
		}
	}
	return parseDerived(derived, parameters)
}

// derive adds derived quantities to a review, sorted by name. Draws at which a
// formula is not finite are left out of its summary, and a finding says so.
func (p *Posterior) derive(review *Review, derived map[string]Derived, r *sampler.Result, seed uint64, predictors []Predictor) error {
	all, err := p.parse(derived, predictors)
	if err != nil || len(all) == 0 {
		return err
	}
	priorDraws := p.Sample(bandDraws, seed)
	both := func(wanted []string, draws *mat.Dense) (prior, posterior map[string]series, err error) {
		if prior, _, err = p.derivedDraws(context.Background(), all, wanted, priorDraws, Rows{}, beforeData, seed, predictors); err == nil {
			posterior, _, err = p.derivedDraws(context.Background(), all, wanted, draws, Rows{}, simulatorAlone, seed, predictors)
		}
		return prior, posterior, err
	}
	// The numbers are drawn together, so that they share the emulator's error. Curves take more memory, and come one by one.
	prior, posterior, err := both(all.numbers(), r.Draws)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		var defined float64
		if d := all[name]; d.Over == nil {
			q := Quantity{Draws: posterior[name].draws[0], Prior: bandOf(numeric.KeepFinite(prior[name].draws[0]))}
			good := numeric.KeepFinite(slices.Clone(q.Draws))
			if defined = float64(len(good)) / float64(len(q.Draws)); defined > 0 {
				q.Summary = Describe(good)
			}
			if defined == 1 {
				q.Diagnostics = r.Diagnose(q.Draws)
			}
			q.Name, q.Label = name, d.Label
			review.Quantities = append(review.Quantities, q)
		} else {
			before, after, err := both([]string{name}, numeric.Thin(r.Draws, bandDraws))
			if err != nil {
				return err
			}
			curve := Curve{Name: name, Label: d.Label, Variable: d.Over.Name, X: d.x}
			curve.Prior, _ = before[name].bands()
			curve.Posterior, defined = after[name].bands()
			review.Curves = append(review.Curves, curve)
		}
		review.Findings = append(review.Findings, check.Derived(name, defined)...)
	}
	return nil
}
