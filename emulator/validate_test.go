package emulator

import (
	"math"
	"testing"

	"github.com/emucal/emucal/internal/expect"
)

func TestModelGivesItsOwnScores(t *testing.T) {
	runs, test, failed := simulate(1, 30, 2, 0.01, spectrum), simulate(2, 20, 2, 0.01, spectrum), simulate(3, 5, 2, math.NaN(), spectrum)
	m := fit(t, runs, Options{})
	own, held := m.LeaveOneOut(runs), m.HeldOut(test)
	same := func(what string, got, want Validation) {
		if got.Method != want.Method || got.NRMSE != want.NRMSE {
			t.Errorf("%s: %s %g, want %s %g", what, got.Method, got.NRMSE, want.Method, want.NRMSE)
		}
	}
	same("no held-out runs", expect.Must(m.Validate(runs, nil)), own)
	same("failed held-out runs", expect.Must(m.Validate(runs, &failed)), own)
	same("held-out runs", expect.Must(m.Validate(runs, &test)), held)
	same("given", m.WithValidation(held).Validation(), held)
	runs.Y.Zero()
	same("carried from training", m.Validation(), own)
}
