package check

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/numeric"
)

// Emulator holds the figures of an emulator's training and validation.
type Emulator struct {
	System string
	// Runs counts the training runs, the Failed ones included.
	Runs, Failed int
	// Tested counts the runs that the scores were measured on.
	Tested                    int
	NRMSE, NMedAE, Coverage90 float64
	// MedianPull is the median miss of the test runs in predicted sds, or 0 if unknown.
	MedianPull float64
	// Share is the EmulatorShare of the system's [Fit], or 0 before calibration.
	Share float64
	// Support is nil before calibration.
	Support *Support
	// BeyondThreshold lists the runs that were kept although they are as odd as outliers.
	BeyondThreshold []int
	// Notes say what was odd about the runs.
	Notes []string
}

// Findings judges the emulator.
func (e Emulator) Findings() []Finding {
	var l list
	if e.Support != nil {
		e.Support.findings(&l)
	}
	e.failures(&l)
	e.threshold(&l)
	if numeric.NotFinite(e.NRMSE + e.NMedAE + e.Coverage90 + e.MedianPull) {
		l.add(Warn, "emulator-error", "Look for huge values among the runs' outputs, and try emulator.transform: none.",
			"The emulator's scores are undefined, so its accuracy is unknown.")
	} else if e.Tested > 0 {
		e.accuracy(&l)
		e.coverage(&l)
	}
	for _, note := range e.Notes {
		l.add(Note, "emulator", "", "About the emulator: %s.", note)
	}
	return l.in(e.System)
}

func (e Emulator) accuracy(l *list) {
	switch {
	case e.NRMSE <= poorNRMSE:
	case e.NMedAE < poorNMedAE:
		l.add(Note, "emulator-error", "See whether those runs are outliers or noisy, and whether they lie near the posterior.",
			"A few test runs raise the emulator's error to %.2f of the outputs' spread; the median is %.2f.", e.NRMSE, e.NMedAE)
	default:
		l.add(Warn, "emulator-error", "Add runs, narrow the ranges, or lower each run's statistical noise.",
			"The emulator explains little: its error is %.2f of the outputs' spread.", e.NRMSE)
	}
}

func (e Emulator) coverage(l *list) {
	// A run's observables may all miss together, so each run counts as one trial.
	chance := chanceOfCoverage(e.Coverage90, 0.9, e.Tested)
	// Normal errors with this coverage are wider than predicted by this factor.
	width := deviate(0.1, 1) / deviate(1-numeric.Clamp(e.Coverage90, 0.01, 0.99), 1)
	// A coverage near zero no longer tells a miss of 100 sd from one of 10,000.
	width = max(width, e.MedianPull/deviate(0.5, 1))
	inflation := 1 + e.Share*(width*width-1)
	if e.Coverage90 < poorCoverage && chance < coverageFalseAlarm && above(inflation, understated) {
		l.add(failIf(chance < beyondDoubt && above(inflation, grosslyUnderstated)), "emulator-coverage",
			"Add runs, leave the emulator's settings to their defaults, and confirm the result with emucal closure.",
			"The emulator is overconfident: its 90%% intervals hold %.0f%% of the test runs' values, so the posterior may be too narrow.", 100*e.Coverage90)
	}
}

// chanceOfCoverage returns the chance that intervals of the given level cover no more than was measured.
func chanceOfCoverage(measured, level float64, trials int) float64 {
	return distuv.Binomial{N: float64(trials), P: level}.CDF(math.Round(measured * float64(trials)))
}

// Disagreement is the root mean square of the simulator less the emulator, in two units.
type Disagreement struct {
	// Pull is in the emulator's standard deviations, with any declared run noise. It should be about 1.
	Pull float64 `json:"rms_pull"`
	// Error is in the measurements' standard deviations.
	Error float64 `json:"rms_error"`
}

func (d Disagreement) level() Level {
	if above(d.Pull, unforeseenPull) && above(d.Error, notableError) {
		return failIf(above(d.Pull, grosslyUnforeseenPull) && above(d.Error, dominantError))
	}
	return Pass
}

// Confirmation judges runs at the posterior by their disagreement with the emulator. It also
// warns of a failed run, and of one bad observable, which would vanish in the mean of many.
func Confirmation(overall Disagreement, observables []Disagreement, failedRuns int) Level {
	level := overall.level()
	if level == Pass && (failedRuns > 0 || slices.ContainsFunc(observables, func(d Disagreement) bool { return d.level() == Fail })) {
		return Warn
	}
	return level
}
