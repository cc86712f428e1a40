package calibrate

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// Derived is one entry of a workflow's `derived:`, where a bare text is short
// for `{formula: text}`.
type Derived struct {
	Formula string `json:"formula" yaml:"formula" jsonschema:"description=A formula of the parameters and of the curve's variable."`
	Label   string `json:"label,omitempty" yaml:"label,omitempty" jsonschema:"description=The name shown in figures."`
	Over    *Over  `json:"over,omitempty" yaml:"over,omitempty" jsonschema:"description=Makes the quantity a curve over this variable."`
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

// CheckDerived reports mistakes in derived quantities before any run.
func CheckDerived(derived map[string]Derived, parameters []Parameter) error {
	for _, name := range slices.Sorted(maps.Keys(derived)) {
		if _, err := derived[name].compile(name, names(WithoutControls(parameters))); err != nil {
			return err
		}
	}
	return nil
}

// compile returns the formula of the parameters and then the curve's variable.
func (d Derived) compile(name string, parameters []string) (*formula.Formula, error) {
	key := "derived." + name
	if slices.Contains(parameters, name) {
		return nil, fault.Setting(key, "a parameter has this name already")
	}
	if o := d.Over; o != nil {
		if err := o.parameter().check(key + ".over"); err != nil {
			return nil, err
		}
		if slices.Contains(parameters, o.Name) {
			return nil, fault.Setting(key+".over.name", "%s is a parameter, and a curve needs a variable of its own", o.Name)
		}
		if points := cmp.Or(o.Points, curvePoints); points < 2 || points > mostCurvePoints {
			return nil, fault.Setting(key+".over.points", "a curve has from 2 to %d points", mostCurvePoints)
		}
		parameters = append(slices.Clip(parameters), o.Name)
	}
	f, err := formula.Compile(d.Formula, parameters)
	if err != nil {
		return nil, fault.Setting(key, "%v", err)
	}
	return f, nil
}

// derive adds derived quantities to a review, sorted by name. Draws at which a
// formula is not finite are left out of its summary, and a finding says so.
func (p *Posterior) derive(all *Review, derived map[string]Derived, r *sampler.Result, seed uint64) error {
	if len(derived) == 0 {
		return nil
	}
	prior := p.Sample(bandDraws, seed)
	for _, name := range slices.Sorted(maps.Keys(derived)) {
		d := derived[name]
		f, err := d.compile(name, append(names(p.free), names(p.fixed)...))
		if err != nil {
			return err
		}
		var defined float64
		if d.Over == nil {
			q := Quantity{Draws: p.evaluate(f, r.Draws, 0), Prior: bandOf(numeric.KeepFinite(p.evaluate(f, prior, 0)))}
			good := numeric.KeepFinite(slices.Clone(q.Draws))
			if defined = float64(len(good)) / float64(len(q.Draws)); defined > 0 {
				q.Summary = Describe(good)
			}
			if defined == 1 {
				q.Diagnostics = r.Diagnose(q.Draws)
			}
			q.Name, q.Label = name, d.Label
			all.Quantities = append(all.Quantities, q)
		} else {
			curve := Curve{Name: name, Label: d.Label, Variable: d.Over.Name}
			defined = p.fillCurve(&curve, f, d.Over, prior, numeric.Thin(r.Draws, bandDraws))
			all.Curves = append(all.Curves, curve)
		}
		all.Findings = append(all.Findings, check.Derived(name, defined)...)
	}
	return nil
}

// fillCurve computes the bands, and returns the least share of posterior draws at
// which it is finite at any x.
func (p *Posterior) fillCurve(c *Curve, f *formula.Formula, over *Over, prior, posterior *mat.Dense) float64 {
	n := cmp.Or(over.Points, curvePoints)
	c.X, c.Prior, c.Posterior = make([]float64, n), make([]Band, n), make([]Band, n)
	defined := make([]float64, n)
	parallel.Each(n, func(i int) {
		c.X[i] = valueAt(over.parameter().Axis(), float64(i)/float64(n-1))
		good := numeric.KeepFinite(p.evaluate(f, posterior, c.X[i]))
		c.Prior[i], c.Posterior[i] = bandOf(numeric.KeepFinite(p.evaluate(f, prior, c.X[i]))), bandOf(good)
		defined[i] = float64(len(good)) / float64(rows(posterior))
	})
	return slices.Min(defined)
}

// evaluate returns f at each draw, with a curve's variable at x.
func (p *Posterior) evaluate(f *formula.Formula, draws *mat.Dense, x float64) []float64 {
	arguments := make([]float64, len(p.free))
	for _, fixed := range p.fixed {
		arguments = append(arguments, *fixed.Fixed)
	}
	arguments = append(arguments, x)
	values := make([]float64, rows(draws))
	for i := range values {
		copy(arguments, draws.RawRowView(i))
		values[i] = f.Eval(arguments)
	}
	return values
}
