package calibrate

import (
	"errors"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// outputUse is an operand that is an output, with the rows that give its one value or its curve.
type outputUse struct {
	Operand
	rows Rows
}

// resolve finds the outputs that a formula uses. Once it uses one, any other hides a constant of its name, as in K/pi.
func (q *quantity) resolve(predictors []Predictor) (uses []outputUse, _ error) {
	if q.outputs == nil {
		return nil, nil
	}
	for i, o := range slices.Concat(q.outputs, q.reserved) {
		s, name, err := o.Find(predictors)
		var use outputUse
		if err == nil {
			use, err = q.use(o, s, name)
		}
		if err == nil {
			uses = append(uses, use)
		} else if i < len(q.outputs) {
			return nil, err
		}
	}
	return uses, nil
}

// Find returns the system of an operand that is an output, and its name there. With several systems it is written system/output.
func (o Operand) Find(predictors []Predictor) (Predictor, string, error) {
	if len(predictors) == 1 {
		return predictors[0], o.Name, nil
	}
	for _, s := range predictors {
		if name, ok := strings.CutPrefix(o.Name, s.System+"/"); ok {
			return s, name, nil
		}
	}
	err := fault.Setting(o.Key, "unknown name %q", o.Name)
	if len(predictors) > 0 {
		err = err.WithFix("An output is named with its system, as in `%s/%s` with the backticks.", predictors[0].System, o.Name)
	}
	return Predictor{}, "", err
}

// use returns the rows for an output of a system: itself, its curve at the quantity's x, or its whole curve for a reduction.
func (q *quantity) use(o Operand, s Predictor, name string) (outputUse, error) {
	outputs, err := s.Outputs()
	if err != nil {
		return outputUse{}, err
	}
	var grid []float64
	for _, points := range curve.Find(outputs) {
		if points.Group == name {
			grid = lists.SortedSet(points.X)
		}
	}
	overControl := q.Over != nil && slices.Contains(names(Controls(s.Parameters)), q.Over.Name)
	m := Measurements{Observables: []string{name}}
	switch {
	case o.Reduction != "" && len(grid) < 2:
		return outputUse{}, fault.Setting(o.Key, "%s takes a curve, and no output or derived curve is named %q", o.Reduction, name)
	case o.Reduction != "":
		m.X = grid
	case grid != nil && q.x != nil && !overControl:
		m.X = q.x
	case grid != nil && !slices.Contains(outputs, name):
		return outputUse{}, fault.Setting(o.Key, "%s is a curve", name).
			WithFix("Take a point of it, as in `%s` with the backticks, or a number such as max(%s).", curve.Name(name, grid[0]), name)
	case overControl:
		m.Observables = slices.Repeat(m.Observables, len(q.x))
	}
	if m.X != nil {
		m.Observables = lists.Map(m.X, func(x float64) string { return curve.Name(name, x) })
	}
	// A simulator that is called directly can be asked at any x, and says so itself if it cannot.
	group, _, _ := curve.Parse(m.Observables[0])
	if _, err := curve.Lookup(m.Observables, outputs); err != nil && (s.Direct == nil || group == "") {
		if group != "" {
			return outputUse{}, o.owning(err)
		}
		return outputUse{}, fault.Setting(o.Key, "unknown name %q; the nearest known one is %q", name, fault.Nearest(name, append(names(s.Parameters), outputs...)))
	}
	for _, control := range names(Controls(s.Parameters)) {
		value, set := q.At[control]
		values := slices.Repeat([]float64{value}, len(m.Observables))
		if q.Over != nil && q.Over.Name == control && o.Reduction == "" {
			values = q.x
		} else if !set {
			return outputUse{}, fault.Setting(o.Key, "%s depends on the control %s", name, control).
				WithFix("Write {formula: …, at: {%s: VALUE}}.", control)
		}
		m.Controls = append(m.Controls, Control{Name: control, Values: values})
	}
	if err := m.CheckControls(s.Parameters); err != nil {
		return outputUse{}, o.owning(err)
	}
	return outputUse{o, Rows{m, slices.Repeat([]string{s.System}, len(m.Observables))}}, nil
}

// owning makes a mistake in the operand's rows one of its own setting.
func (o Operand) owning(err error) error {
	if in, ok := errors.AsType[*fault.Input](err); ok {
		return fault.Setting(o.Key, "%s", in.Cause)
	}
	return err
}
