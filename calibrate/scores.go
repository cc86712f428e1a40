package calibrate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// EmulatorScores are what the verdict needs of an emulator's training and validation.
type EmulatorScores struct {
	System string
	// Runs counts the training runs, the Failed ones included.
	Runs, Failed int
	// Tested counts the runs that the three scores were measured on.
	Tested                    int
	NRMSE, NMedAE, Coverage90 float64
	// MedianPull is the median miss of the test runs in predicted sds, or 0 if unknown.
	MedianPull float64
	// Share is the EmulatorShare of the system's [Fit].
	Share float64
}

const (
	// Failures are seldom spread evenly, so many of them leave a part of the
	// box where the emulator only extrapolates.
	manyFailed, tooManyFailed = 0.1, 0.25
	// poorNRMSE is the error at which half of the outputs' variance is unexplained.
	// If the median error is below a third of it, the errors are far from normal.
	poorNRMSE = 0.7
	// Intervals that cover less than poorCoverage are reported if the total
	// variance is then understated by the factor understated, and fail from
	// grosslyUnderstated on.
	poorCoverage, understated, grosslyUnderstated = 0.8, 1.2, 4
)

// Findings judges the scores.
func (s EmulatorScores) Findings() []Finding {
	var findings []Finding
	if s.Failed > 0 {
		failed := float64(s.Failed) / float64(s.Runs)
		f := Finding{Note, "failed-runs", fmt.Sprintf("%d of %d runs failed and are left out.", s.Failed, s.Runs),
			"See whether they lie together. If so, mend the simulator there, or exclude that region by the ranges or a constraint."}
		if failed > manyFailed {
			f.Level = failIf(failed > tooManyFailed)
		}
		findings = append(findings, f)
	}
	if s.Tested == 0 {
		return inSystem(s.System, findings)
	}
	switch {
	case s.NRMSE <= poorNRMSE:
	case s.NMedAE < poorNRMSE/3:
		findings = append(findings, Finding{Note, "emulator-error",
			fmt.Sprintf("A few test runs raise the emulator's error to %.2f of the outputs' spread; the median is %.2f.", s.NRMSE, s.NMedAE),
			"See whether those runs are wild or noisy, and whether they lie near the posterior."})
	default:
		findings = append(findings, Finding{Warn, "emulator-error",
			fmt.Sprintf("The emulator explains little: its error is %.2f of the outputs' spread.", s.NRMSE),
			"Add runs, narrow the ranges, or lower each run's statistical noise."})
	}
	// A run's observables may all miss together, so each run counts as one trial.
	trials := float64(s.Tested)
	chance := distuv.Binomial{N: trials, P: 0.9}.CDF(math.Round(s.Coverage90 * trials))
	// Normal errors with this coverage are wider than predicted by this factor.
	width := deviate(0.1, 1) / deviate(1-clamp(s.Coverage90, 0.01, 0.99), 1)
	// A coverage near zero no longer tells a miss of 100 sd from one of 10,000.
	width = max(width, s.MedianPull/deviate(0.5, 1))
	inflation := 1 + s.Share*(width*width-1)
	if s.Coverage90 < poorCoverage && chance < 10*falseAlarm && inflation > understated {
		findings = append(findings, Finding{failIf(chance < beyondDoubt && inflation > grosslyUnderstated), "emulator-coverage",
			fmt.Sprintf("The emulator is overconfident: its 90%% intervals hold %.0f%% of the test runs' values, "+
				"so the posterior may be too narrow.", 100*s.Coverage90),
			"Add runs, leave the emulator's settings to their defaults, and confirm the result with emucal closure."})
	}
	return inSystem(s.System, findings)
}
