package emulator

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/numeric"
)

// shrinkNoisyValues moves each value with an unusually large error towards its
// prediction from the other runs, by the ratio of the variances, and caps that
// error. It works in place, and returns the number of values changed.
func shrinkNoisyValues(p *sharedGP, y, errors *mat.Dense) int {
	if errors == nil {
		return 0
	}
	type noisyValue struct {
		i, j                 int
		value, weight, reach float64
	}
	var noisy []noisyValue
	usual := perColumn(errors, func(_ int, column []float64) float64 { return numeric.Median(column) })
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
		level := unusualError * max(1, numeric.Median(ratios))
		for j, e := range row {
			if limit := level * usual[j]; e > limit {
				noisy = append(noisy, noisyValue{i, j, y.At(i, j), limit * limit / (e * e), maxShift * e})
				row[j] = limit
			}
		}
	}
	const passes = 3 // such values spoil each other's predictions at first
	for pass := 0; pass < passes && noisy != nil; pass++ {
		residuals := p.residuals(y)
		for _, s := range noisy {
			predicted := y.At(s.i, s.j) - residuals.At(s.i, s.j)
			y.Set(s.i, s.j, s.value+numeric.Clamp((1-s.weight)*(predicted-s.value), -s.reach, s.reach))
		}
	}
	return len(noisy)
}
