package calibrate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
)

type (
	// Requests ask a model for outputs at settings of its controls.
	Requests = emulator.Requests
	// Control is an input that the experimenter sets, with its value in each row.
	Control = emulator.Control
)

// Requests returns what the measurements ask of a model.
func (m Measurements) Requests() Requests {
	return Requests{Outputs: m.Observables, Controls: m.Controls}
}

// Requests returns what the data ask of a model. Their names are [Data.Observables].
func (d *Data) Requests() Requests { return d.requests.Subset(d.place) }

// Controls returns those of the parameters that are controls.
func Controls(parameters []Parameter) []Parameter {
	return slices.DeleteFunc(slices.Clone(parameters), func(p Parameter) bool { return !p.Control })
}

// WithoutControls returns the other parameters.
func WithoutControls(parameters []Parameter) []Parameter {
	return slices.DeleteFunc(slices.Clone(parameters), func(p Parameter) bool { return p.Control })
}

// CheckControls refuses rows that do not set exactly the controls among a model's
// parameters, each within its range. It needs no model, so it can come before any run.
func (m Measurements) CheckControls(parameters []Parameter) error {
	controls, set := Controls(parameters), lists.Map(m.Controls, func(c Control) string { return c.Name })
	for _, name := range set {
		if !slices.Contains(names(controls), name) {
			return m.at(0, "the rows set %s, which is not a control", name).WithFix("Declare it with control: true.")
		}
	}
	for _, p := range controls {
		c := slices.Index(set, p.Name)
		if c < 0 || floats.HasNaN(m.Controls[c].Values) {
			row := 0
			if c >= 0 {
				row = slices.IndexFunc(m.Controls[c].Values, math.IsNaN)
			}
			return m.at(row, "the row does not set the control %s", p.Name).
				WithFix("Add a column %s, or fix the parameter at the one value that it had.", p.Name)
		}
		for i, value := range m.Controls[c].Values {
			if !(value >= p.Range[0] && value <= p.Range[1]) {
				return m.at(i, "%s is %g, outside its range %v", p.Name, value, p.Range).
					WithFix("Widen the range, and have the runs cover it, or leave the row out.")
			}
		}
	}
	if settings, _ := m.Requests().Settings(); len(settings) > emulator.MaxSettings {
		return m.at(0, "the rows have %d settings of the controls, and the limit is %d", len(settings), emulator.MaxSettings).
			WithFix("Make a control that changes from row to row the x of a curve.")
	}
	return nil
}

// series returns the [ObservableFit.Series] of row i, and its x on that line, or NaN.
func (d *Data) series(i int) (name string, x float64) {
	controls := d.requests.Controls
	switch x = d.x[i]; {
	case len(controls) == 0:
		return "", x
	case !math.IsNaN(x) && !slices.ContainsFunc(controls, func(c Control) bool { return slices.Equal(c.Values, d.x) }):
		return strings.TrimPrefix(d.groups[i]+" at "+d.requests.Setting(i), " at "), x
	case len(controls) == 1:
		return d.requests.Outputs[i] + " against " + controls[0].Name, controls[0].Values[i]
	}
	return d.requests.Outputs[i], math.NaN()
}

// sortedRows returns what the data ask for and where each row was read, and rows the same in the rows' own order.
func (d *Data) sortedRows() Measurements {
	return Measurements{Observables: d.requests.Outputs, Controls: d.requests.Controls, Groups: d.groups, X: d.x, Files: d.files, Lines: d.lines}
}

func (d *Data) rows() Measurements { return d.sortedRows().requestsAt(d.place) }
