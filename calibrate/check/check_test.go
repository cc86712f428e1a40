package check

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate/sampler"
)

func TestEmulatorScores(t *testing.T) {
	for _, c := range []struct {
		scores Emulator
		want   Level
	}{
		{Emulator{Runs: 500, Failed: 7, Tested: 95, NRMSE: 0.36, Coverage90: 0.85, Share: 0.7}, Pass},
		{Emulator{Runs: 100, Failed: 15}, Warn},
		{Emulator{Runs: 100, Failed: 40}, Fail},
		{Emulator{Tested: 50, NRMSE: 0.9, NMedAE: 0.6, Coverage90: 0.9}, Warn},
		{Emulator{Tested: 50, NRMSE: 1.3, NMedAE: 0.1, Coverage90: 0.9}, Pass},
		{Emulator{Tested: 5, Coverage90: 0.6, Share: 0.5}, Pass},                // too few runs to tell
		{Emulator{Tested: 100, Coverage90: 0.5, Share: 0.0001}, Pass},           // too small to matter
		{Emulator{Tested: 20, NRMSE: 0.3, MedianPull: 3000, Share: 4e-7}, Fail}, // sure of itself, and 2 data errors off
		{Emulator{Tested: 100, Coverage90: 0.7, Share: 0.5}, Warn},
		{Emulator{Tested: 100, Coverage90: 0.3, Share: 0.5}, Fail},
	} {
		if findings := c.scores.Findings(); Verdict(findings) != c.want {
			t.Errorf("%+v should %s: %v", c.scores, c.want, findings)
		}
	}
}

func TestUndefinedFiguresNeverPass(t *testing.T) {
	nan, sound := math.NaN(), ChiSquare{Chi2: 2, DOF: 2, P: 0.4}
	sampled := func(d sampler.Diagnostics) []Finding {
		return Sampling(&sampler.Result{Converged: true, Diagnostics: []sampler.Diagnostics{{ESS: 1000, Rhat: 1}, d}}, []string{"a", "b"})
	}
	// Each check gets sound figures, but for the one that it is given.
	for name, findings := range map[string]func(x float64) []Finding{
		"R-hat":       func(x float64) []Finding { return sampled(sampler.Diagnostics{ESS: 1000, Rhat: 2 * x}) },
		"ESS":         func(x float64) []Finding { return sampled(sampler.Diagnostics{ESS: 2000 * x, Rhat: 1}) },
		"NRMSE":       func(x float64) []Finding { return Emulator{Tested: 9, NRMSE: x, Coverage90: 0.9}.Findings() },
		"NMedAE":      func(x float64) []Finding { return Emulator{Tested: 9, NMedAE: x, Coverage90: 0.9}.Findings() },
		"coverage":    func(x float64) []Finding { return Emulator{Tested: 9, Coverage90: 1.8 * x}.Findings() },
		"median pull": func(x float64) []Finding { return Emulator{Tested: 9, MedianPull: x, Coverage90: 0.9}.Findings() },
		"p": func(x float64) []Finding {
			return Fit{ChiSquare: ChiSquare{2, 2, x}, Measurements: []Measurement{{}}}.Findings()
		},
		"pull": func(x float64) []Finding {
			return Fit{ChiSquare: sound, Measurements: []Measurement{{}, {Pull: x}}}.Findings()
		},
		"closure": func(x float64) []Finding { return Closure{Trials: 50, Parameters: []Ranks{{P: x}}}.Findings() },
		"tension": func(x float64) []Finding { return Tension([]LeftOut{{P: x, Converged: true}}) },
		"confirm": func(x float64) []Finding { return []Finding{{Level: Confirmation(Disagreement{x, x}, nil, 0)}} },
	} {
		if Verdict(findings(0.5)) != Pass || Verdict(findings(nan)) == Pass {
			t.Errorf("%s: a sound figure gives %v, and NaN gives %v", name, findings(0.5), findings(nan))
		}
	}
}

func TestSortPutsTheGravestFirst(t *testing.T) {
	findings := []Finding{{Level: Note, Code: "d"}, {Level: Warn, Code: "b"}, {Level: Fail, Code: "a"}, {Level: Warn, Code: "c"}}
	if Sort(findings); !slices.IsSortedFunc(findings, func(a, b Finding) int { return strings.Compare(a.Code, b.Code) }) {
		t.Errorf("the order is %#v", findings)
	}
}

func TestEmulatorNotesAreSentences(t *testing.T) {
	findings := Emulator{Notes: []string{"2 runs are exact copies of others"}}.Findings()
	if got, want := findings[len(findings)-1].Message, "About the emulator: 2 runs are exact copies of others."; got != want {
		t.Errorf("the note reads %q, want %q", got, want)
	}
}
