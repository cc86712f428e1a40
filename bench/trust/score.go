package trust

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/numeric"
)

// The targets.
const (
	// Among results that pass, the 90% intervals hold this share of the truths, within so many counting errors.
	level, lowestCoverage, highestCoverage, countingErrors = 0.9, 0.85, 0.95, 2
	// Over all problems, at most one in so many results that pass has a truth more than farPull sds off.
	farPull, farOffOneIn = 4, 500
	// At most one in so many sound analyses gets a false finding.
	falseFindingOneIn = 20
)

// A score sums up any number of outcomes.
type score struct {
	trials, passed, farOff int
	// coverage is the mean, over the results that pass, of the share of truths inside their intervals.
	coverage, coverageError float64
	// predicted is the same for the unmeasured outputs and their bands, over so many predictions.
	predicted, predictedError float64
	predictions               int
	// Of the sound trials, some are falselyFlagged; byCode counts those for each code.
	sound, falselyFlagged int
	byCode                map[string]int
	// width and emulatorShare are medians over all results, whatever their verdicts.
	width, emulatorShare float64
}

func newScore(outcomes []outcome) score {
	s := score{trials: len(outcomes), byCode: map[string]int{}}
	var covered, predicted, widths, shares []float64
	var independent float64 // the variance of the sum of covered, if all parameters were independent
	for _, o := range outcomes {
		widths, shares = append(widths, o.widths...), append(shares, o.emulatorShare)
		if o.passes() {
			covered = append(covered, o.covered())
			independent += level * (1 - level) / float64(len(o.truth))
			if o.predicts {
				predicted = append(predicted, o.predicted)
			}
			if o.farOff() {
				s.farOff++
			}
		}
		if o.sound {
			s.sound++
		}
		codes := o.falseFindings()
		if codes != nil {
			s.falselyFlagged++
		}
		for _, code := range codes {
			s.byCode[code]++
		}
	}
	// A trial's parameters miss together, so the error comes from the scatter between trials.
	// A few trials can agree by chance, and the binomial error is then the floor.
	s.passed = len(covered)
	s.coverage, s.coverageError = stat.Mean(covered, nil), math.Sqrt(independent)/float64(s.passed)
	if s.passed > 1 {
		s.coverageError = max(s.coverageError, stat.StdErr(stat.StdDev(covered, nil), float64(s.passed)))
	}
	// The outputs of a trial may all miss together, which is the floor of this error.
	s.predictions, s.predicted, s.predictedError = len(predicted), stat.Mean(predicted, nil), math.Sqrt(level*(1-level)/float64(len(predicted)))
	s.width, s.emulatorShare = numeric.Median(widths), numeric.Median(numeric.KeepFinite(shares))
	return s
}

// missesCoverage is false if no result passes.
func (s score) missesCoverage() bool {
	margin := countingErrors * s.coverageError
	return s.coverage+margin < lowestCoverage || s.coverage-margin > highestCoverage
}

// missesPredictions has no upper limit, since bands are wide on purpose where the emulator's error matters.
func (s score) missesPredictions() bool {
	return s.predicted+countingErrors*s.predictedError < lowestCoverage
}

func (s score) missesFarOff() bool { return s.farOff*farOffOneIn > s.passed }

func (s score) missesFalseFindings() bool { return s.falselyFlagged*falseFindingOneIn > s.sound }
