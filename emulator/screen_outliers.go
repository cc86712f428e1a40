package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// findOutliers returns, in order, the rows of y that the other runs cannot
// explain and show no sign of. If they lie as the far side of a threshold would, it says so.
func findOutliers(p *sharedGP, y, errors *mat.Dense) (outliers []int, threshold bool) {
	if linalg.Rows(y) < minRunsForOutliers {
		return nil, false
	}
	crashed := false
	type moments struct{ centre, spread float64 }
	robust := perColumn(y, func(_ int, column []float64) (m moments) {
		m.centre, m.spread = robustMoments(column)
		return m
	})
	spreads, varying := make([]float64, len(robust)), 0
	for j, m := range robust {
		if spreads[j] = math.Inf(1); m.spread > 0 {
			spreads[j] = m.spread
			varying++
		}
	}
	for _, b := range p.blocks {
		suspects, residuals := b.suspects(y, spreads)
		if suspects == nil {
			continue
		}
		usual := usualResiduals(residuals, suspects)
		for _, i := range suspects {
			run, count, alone := b.runs[i], 0, false
			neighbours := p.nearest(b, i, flankRuns)
			for j, residual := range residuals.RawRowView(i) {
				size, sd := math.Abs(residual), usual[j].sd
				if errors != nil {
					sd = math.Hypot(sd, errors.At(run, j))
				}
				limit := float64(outlierResiduals)
				if math.Abs(y.At(run, j)-robust[j].centre) < ordinarySpreads*spreads[j] {
					limit = ordinaryResiduals
				}
				expected := math.Abs(y.At(run, j) - residual - robust[j].centre)
				if size > limit*sd && size > outlierSpreads*spreads[j] && (size > outlierExcess*expected || expected < ordinarySpreads*spreads[j]) &&
					!flanked(residuals, neighbours, j, max(flankMedians*usual[j].median, flankShare*size)) {
					count++
					alone = alone || size > loneOutlierSpreads*spreads[j]
				}
			}
			if alone || 2*count > varying {
				outliers = append(outliers, run)
			}
			crashed = crashed || 2*count > varying
		}
	}
	slices.Sort(outliers)
	chance := math.Pow(thresholdChance, float64(len(outliers)))
	if crashed {
		chance = min(chance, wholeThresholdChance)
	}
	return outliers, beyondThreshold(p.x, outliers, chance)
}

// flanked reports whether at least two of the neighbours have a residual of
// observable j above the limit.
func flanked(residuals *mat.Dense, neighbours []int, j int, limit float64) bool {
	count := 0
	for _, i := range neighbours {
		if math.Abs(residuals.At(i, j)) > limit {
			count++
		}
	}
	return count >= 2
}

// residualSize describes one observable's absolute residuals.
type residualSize struct{ median, sd float64 }

// usualResiduals measures the residuals of the rows that are not suspects.
func usualResiduals(residuals *mat.Dense, suspects []int) []residualSize {
	others := lists.Without(lists.Indices(linalg.Rows(residuals)), suspects)
	return perColumn(linalg.PickRows(residuals, others), func(_ int, column []float64) residualSize {
		for i, residual := range column {
			column[i] = math.Abs(residual)
		}
		return residualSize{median: numeric.Median(column), sd: upperDecile(column) / z90}
	})
}

// suspects removes the run with the largest residual, one run at a time, since
// an outlier spoils the residuals of its neighbours. It returns their places in
// the block, and each run's residuals without the suspects found before it.
func (b sharedBlock) suspects(y *mat.Dense, spreads []float64) (found []int, residuals *mat.Dense) {
	precision, weights := mat.DenseCopyOf(b.precision), b.weights(y)
	left := lists.Indices(len(b.runs))
	scaled := make([]float64, len(spreads))
	for float64(len(found)) < maxOutlierShare*float64(len(b.runs)) {
		worst, largest := -1, 0.0
		for _, i := range left {
			pivot := precision.At(i, i)
			size := floats.Norm(floats.DivTo(scaled, weights.RawRowView(i), spreads), math.Inf(1)) / pivot
			// √pivot standardises the residual: a run on the edge is harder to predict.
			if size > outlierSpreads && size*math.Sqrt(pivot) > largest {
				worst, largest = i, size*math.Sqrt(pivot)
			}
		}
		if worst < 0 {
			break
		}
		pivot := precision.At(worst, worst)
		found = append(found, worst)
		left = slices.DeleteFunc(left, func(i int) bool { return i == worst })
		for _, i := range left { // the Schur complement is the precision without that run
			share := -precision.At(i, worst) / pivot
			floats.AddScaled(precision.RawRowView(i), share, precision.RawRowView(worst))
			floats.AddScaled(weights.RawRowView(i), share, weights.RawRowView(worst))
		}
	}
	for i := range b.runs {
		floats.Scale(1/precision.At(i, i), weights.RawRowView(i))
	}
	return found, weights
}

// beyondThreshold reports whether some odd rows of x are better explained by a true
// threshold than by corruption: a plane cuts them off from all the others, as it
// would cut off as many rows chosen at random with less than the given chance.
func beyondThreshold(x *mat.Dense, odd []int, chance float64) bool {
	const trials = 200
	centre := linalg.ColumnMeans(x)
	if len(odd) == 0 || !cutOff(x, centre, odd) {
		return false
	}
	src, count := rng.New(0, "threshold"), 0.0
	for range trials {
		if cutOff(x, centre, src.Perm(linalg.Rows(x))[:len(odd)]) {
			count++
		}
	}
	return count < chance*trials
}

// cutOff reports whether the rows lie farthest out along the line from the centre to their mean.
func cutOff(x *mat.Dense, centre []float64, rows []int) bool {
	direction := linalg.ColumnMeans(linalg.PickRows(x, rows))
	floats.Sub(direction, centre)
	nearest := floats.Dot(direction, x.RawRowView(rows[0]))
	for _, i := range rows {
		nearest = min(nearest, floats.Dot(direction, x.RawRowView(i)))
	}
	for i := range linalg.Rows(x) {
		if floats.Dot(direction, x.RawRowView(i)) >= nearest && !slices.Contains(rows, i) {
			return false
		}
	}
	return true
}
