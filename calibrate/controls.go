package calibrate

import (
	"slices"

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
		if c < 0 {
			return m.at(0, "the row does not set the control %s", p.Name).
				WithFix("Add a column %s, or fix the parameter at the one value that it had.", p.Name)
		}
		for i, value := range m.Controls[c].Values {
			if !(value >= p.Range[0] && value <= p.Range[1]) {
				return m.at(i, "%s is %g, outside its range %v", p.Name, value, p.Range).
					WithFix("Widen the range, and have the runs cover it, or leave the row out.")
			}
		}
	}
	return nil
}
