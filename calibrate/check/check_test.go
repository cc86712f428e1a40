package check

import "testing"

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
