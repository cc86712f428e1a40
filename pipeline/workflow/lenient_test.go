package workflow

import (
	"slices"
	"testing"
)

func TestSlipsThatTheFirstReleaseReadAreStillRead(t *testing.T) {
	w := parse(t, `parameters: [{name:a, range:[0,1], label:"$a$"}]#the only one
design: {points:12}
simulator: {command: [python3, -, "[x, -]#", '{a}', -]}
derived: {step: a > 0.5 ? a : 2, half: a / 2}
`)
	if want := []string{"python3", "-", "[x, -]#", "{a}", "-"}; !slices.Equal(w.Simulator.Command, want) {
		t.Errorf("the command is %q", w.Simulator.Command)
	}
	if p := w.Parameters.List[0]; p.Name != "a" || p.Label != "$a$" || !slices.Equal(p.Range, []float64{0, 1}) || w.Design.Points.Total() != 12 {
		t.Errorf("got %+v and %v points", p, w.Design.Points)
	}
	if w.Derived["step"].Formula != "a > 0.5 ? a : 2" || w.Derived["half"].Formula != "a / 2" {
		t.Errorf("the formulas are %v", w.Derived)
	}
}
