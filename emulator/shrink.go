package emulator

import "gonum.org/v1/gonum/mat"

// spikeErrors is how far a value's declared error may exceed what is usual for
// its observable and its run before the value counts as a spike.
const spikeErrors = 1.5

// maxShift bounds how far a value is moved, in its own errors. A value that is
// farther than that from the prediction knows better than the pilot.
const maxShift = 2

// shrinkNoisyValues pulls each value whose declared error is out of line towards the
// pilot's prediction, by the ratio of the variances, and caps its error. A
// component mixes all observables, so one such value would otherwise spoil its
// whole run. It works in place and returns the number of values changed.
func shrinkNoisyValues(p *sharedGP, y, errors *mat.Dense) int {
	if errors == nil {
		return 0
	}
	type spike struct {
		i, j                 int
		value, weight, reach float64
	}
	var spikes []spike
	usual := perColumn(errors, func(_ int, column []float64) float64 { return quantile(0.5, column) })
	ratios := make([]float64, 0, len(usual))
	for i := range y.RawMatrix().Rows {
		row := errors.RawRowView(i)
		ratios = ratios[:0]
		for j, e := range row {
			if usual[j] > 0 {
				ratios = append(ratios, e/usual[j])
			}
		}
		if len(ratios) == 0 {
			return 0
		}
		level := spikeErrors * max(1, quantile(0.5, ratios))
		for j, e := range row {
			if limit := level * usual[j]; e > limit {
				spikes = append(spikes, spike{i, j, y.At(i, j), limit * limit / (e * e), maxShift * e})
				row[j] = limit
			}
		}
	}
	const passes = 3 // spikes spoil each other's predictions at first
	for pass := 0; pass < passes && spikes != nil; pass++ {
		residuals := p.residuals(y)
		for _, s := range spikes {
			predicted := y.At(s.i, s.j) - residuals.At(s.i, s.j)
			y.Set(s.i, s.j, s.value+max(-s.reach, min(s.reach, (1-s.weight)*(predicted-s.value))))
		}
	}
	return len(spikes)
}
