package trust

import "testing"

func TestOneEpidemicCoversItsTruth(t *testing.T) {
	var outcomes []outcome
	for seed := range uint64(8) {
		o, err := newTrial(&stochastic[0], 1+seed).run(t.Context(), t.TempDir(), "calibrate")
		if err != nil {
			t.Fatal(err)
		}
		outcomes = append(outcomes, o)
	}
	if s := newScore(outcomes); !(s.coverage >= 0.75) || s.farOff > 0 {
		t.Errorf("%+v", s)
	}
}
