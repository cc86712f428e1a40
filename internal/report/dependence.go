package report

import (
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/pipeline/results"
)

// DependenceTables returns what the emulators do to each parameter, as text.
// There is no table where their errors are negligible.
func DependenceTables(s *results.Summary) []Table {
	// Smaller errors are within the sampler's own.
	const leastShown = 0.1
	d := s.Dependence
	if d == nil || !slices.ContainsFunc(d.Parameters, func(p check.Dependence) bool { return !(p.Spread() < leastShown) }) {
		return nil
	}
	t := Table{
		Caption: "The emulator's error in each mean, and its parts in posterior sds",
		Header:  []string{"parameter", "emulator error", "other runs", "other structures", "not allowed for", "interval widened"},
	}
	for j, p := range d.Parameters {
		structure := ""
		if len(d.Structures) > 0 {
			structure = Sprintf("%.2f", p.Structure)
		}
		t.Rows = append(t.Rows, []string{
			p.Parameter, Sprintf("± %.2g", s.Parameters[j].EmulatorError), Sprintf("%.2f", p.Runs), structure, Sprintf("%.2f", p.Excess), Sprintf("× %.1f", p.Widening),
		})
	}
	return []Table{t}
}

// Evidence returns ln Z or ln B with the sampler's error and, unless it rounds to zero, the emulator's.
func Evidence(e calibrate.Evidence) string {
	text := Sprintf("%.2f ± %.2f", e.Value, e.Error)
	if emulator := Sprintf("%.2f", e.EmulatorError); emulator != "0.00" {
		text += " ± " + emulator + " (emulator)"
	}
	return text
}
