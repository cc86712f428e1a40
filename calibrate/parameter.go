package calibrate

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Parameter is one entry of a workflow's `parameters:`.
type Parameter struct {
	Name    string        `json:"name" yaml:"name" jsonschema:"description=The name by which tables and formulas know the parameter."`
	Range   []float64     `json:"range,omitempty" yaml:"range,omitempty" jsonschema:"description=The low and the high edge. Only a fixed parameter may go without.,minItems=2,maxItems=2"`
	Scale   string        `json:"scale,omitempty" yaml:"scale,omitempty" jsonschema:"description=With log the parameter is designed and emulated in its logarithm and flat in it by default.,enum=linear,enum=log"`
	Label   string        `json:"label,omitempty" yaml:"label,omitempty" jsonschema:"description=The name shown in figures."`
	Prior   *Distribution `json:"prior,omitempty" yaml:"prior,omitempty" jsonschema:"description=The prior; it is cut at the range."`
	Fixed   *float64      `json:"fixed,omitempty" yaml:"fixed,omitempty" jsonschema:"description=Holds the parameter at this value during calibration."`
	Control bool          `json:"control,omitempty" yaml:"control,omitempty" jsonschema:"description=The parameter is designed and emulated but not inferred: each row of the data sets it."`

	// unnamed marks a nuisance that has its default name.
	unnamed bool
}

// Uniform returns a parameter with a flat prior between low and high.
func Uniform(name string, low, high float64) Parameter {
	return Parameter{Name: name, Range: []float64{low, high}}
}

// Axis returns the parameter's range and scale. A fixed parameter without a
// range has both edges at its value.
func (p Parameter) Axis() design.Range {
	axis := design.Range{Name: p.Name, Log: p.Scale == "log"}
	switch {
	case len(p.Range) == 2:
		axis.Low, axis.High = p.Range[0], p.Range[1]
	case p.Fixed != nil:
		axis.Low, axis.High = *p.Fixed, *p.Fixed
	}
	return axis
}

// Narrowed returns the parameter as it is inferred: over its prior's own range, if that has one.
func (p Parameter) Narrowed() Parameter {
	if p.Prior == nil || p.Prior.Range == nil {
		return p
	}
	shape := *p.Prior
	p.Range, shape.Range = shape.Range, nil
	if p.Prior = &shape; reflect.ValueOf(shape).IsZero() {
		p.Prior = nil
	}
	return p
}

// equal compares settings, however the names came about.
func (p Parameter) equal(q Parameter) bool {
	p.unnamed = q.unnamed
	return reflect.DeepEqual(p, q)
}

// Space returns the box of the parameters that have a range, fixed or not, controls included.
func Space(parameters []Parameter) design.Space {
	var space design.Space
	for _, p := range parameters {
		if len(p.Range) == 2 {
			space = append(space, p.Axis())
		}
	}
	return space
}

// check reports a wrong setting below the given key.
func (p Parameter) check(key string) error {
	axis := p.Axis()
	switch {
	case p.Name == "":
		return fault.Setting(key, "the parameter has no name")
	case !slices.Contains([]string{"", "linear", "log"}, p.Scale):
		return fault.Setting(key+".scale", "unknown scale %q", p.Scale).WithFix("Write linear or log.")
	case p.Control && (p.Fixed != nil || p.Prior != nil):
		return fault.Setting(key+".control", "%s is a control, which each measurement sets, so it takes no prior or fixed value", p.Name).
			WithFix("Keep one of the two.")
	case p.Fixed != nil && p.Prior != nil:
		return fault.Setting(key+".fixed", "%s is fixed and has a prior", p.Name).WithFix("Keep one of the two.")
	case p.Fixed != nil && !numeric.Finite(*p.Fixed):
		return fault.Setting(key+".fixed", "%s is fixed at %g", p.Name, *p.Fixed)
	case p.Fixed != nil && p.Range == nil:
		return nil
	case len(p.Range) != 2:
		return fault.Setting(key+".range", "%s needs a range of two numbers", p.Name).WithFix("Write range: [low, high].")
	case !numeric.Finite(axis.High-axis.Low) || axis.Low >= axis.High:
		return fault.Setting(key+".range", "the range of %s is %v", p.Name, p.Range).
			WithFix("Give two finite numbers, the lower one first.")
	case axis.Log && axis.Low <= 0:
		return fault.Setting(key+".range", "%s has a log scale, so its range must start above 0", p.Name)
	case p.Fixed != nil && (*p.Fixed < axis.Low || *p.Fixed > axis.High):
		return fault.Setting(key+".fixed", "%s is fixed at %g, outside its range %v", p.Name, *p.Fixed, p.Range)
	}
	if r := p.Narrowed().Range; len(r) != 2 || !(axis.Low <= r[0] && r[0] < r[1] && r[1] <= axis.High) {
		return fault.Setting(key+".prior.range", "the prior of %s has the range %v", p.Name, r).WithFix("Give two numbers within %v, the lower one first.", p.Range)
	}
	if _, err := newMarginal(p.Narrowed()); err != nil {
		return fault.Setting(key+".prior", "%s: %v", p.Name, err)
	}
	return nil
}

func checkParameters(parameters []Parameter) error {
	seen := make(map[string]bool, len(parameters))
	for i, p := range parameters {
		key := fmt.Sprintf("parameters[%d]", i)
		if err := p.check(key); err != nil {
			return err
		}
		if seen[p.Name] {
			return fault.Setting(key+".name", "the parameter %s is named twice", p.Name)
		}
		seen[p.Name] = true
	}
	return nil
}

func names(parameters []Parameter) []string {
	return lists.Map(parameters, func(p Parameter) string { return p.Name })
}

// valueAt returns the value at a working coordinate u of an axis, and workingAt is its
// inverse. jacobian returns dθ/du at a value θ.
func workingAt(axis design.Range, value float64) float64 { return forward.Value(axis).Working(value) }
func valueAt(axis design.Range, u float64) float64       { return forward.Value(axis).At(u) }
func jacobian(axis design.Range, value float64) float64  { return forward.Value(axis).SlopeAt(value) }

func positive(x float64) bool { return x > 0 && numeric.Finite(x) }
