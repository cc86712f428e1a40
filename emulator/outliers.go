package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A run is wild when the other runs cannot explain it and show no sign of it.
// Dropping a true feature would be worse than keeping a wild run, so a value is
// wild only if its leave-one-out residual exceeds all of these.
const (
	wildResiduals = 8  // times the other runs' typical residual and its own declared error
	wildInBulk    = 30 // the same for a value like other runs', which may lie just across a step
	wildSpreads   = 1  // times the observable's robust sd over the runs
	wildExcess    = 3  // times the prediction's own distance from the median

	// bulk is how far from the median ordinary values lie, in robust sds. A
	// prediction within it meets the last condition.
	bulk = 2.5
	// A run is wild if most of its values are, or if one is by this many robust sds.
	wildSpreadsAlone = 3
	// Beyond this share, odd runs are the way the simulator behaves.
	maxWildShare = 0.1
	// Fewer runs cannot outvote one.
	minRunsForWild = 15

	// A true peak has flanks: two of the flankRuns nearest runs are then missed by
	// flankMedians times the median residual, and by flankShare of the peak's own.
	flankRuns    = 5
	flankMedians = 4
	flankShare   = 0.01
)

// findOutliers returns the rows of y that are wild, in order.
func findOutliers(p *sharedGP, y, errors *mat.Dense) (wild []int) {
	if y.RawMatrix().Rows < minRunsForWild {
		return nil
	}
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
				limit := float64(wildResiduals)
				if math.Abs(y.At(run, j)-robust[j].centre) < bulk*spreads[j] {
					limit = wildInBulk
				}
				expected := math.Abs(y.At(run, j) - residual - robust[j].centre)
				if size > limit*sd && size > wildSpreads*spreads[j] && (size > wildExcess*expected || expected < bulk*spreads[j]) &&
					!flanked(residuals, neighbours, j, max(flankMedians*usual[j].median, flankShare*size)) {
					count++
					alone = alone || size > wildSpreadsAlone*spreads[j]
				}
			}
			if alone || 2*count > varying {
				wild = append(wild, run)
			}
		}
	}
	slices.Sort(wild)
	return wild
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
	var others []int
	for i := range residuals.RawMatrix().Rows {
		if !slices.Contains(suspects, i) {
			others = append(others, i)
		}
	}
	return perColumn(rowsOf(residuals, others), func(_ int, column []float64) residualSize {
		for i, residual := range column {
			column[i] = math.Abs(residual)
		}
		return residualSize{median: quantile(0.5, column), sd: quantile(0.9, column) / z90}
	})
}

// suspects removes the run with the largest residual, again and again, since a
// wild run spoils the residuals of its neighbours. It returns their places in
// the block, and each run's residuals once the worse suspects are gone.
func (b sharedBlock) suspects(y *mat.Dense, spreads []float64) (found []int, residuals *mat.Dense) {
	precision, weights := mat.DenseCopyOf(b.precision), b.weights(y)
	left := make([]int, len(b.runs))
	for i := range left {
		left[i] = i
	}
	scaled := make([]float64, len(spreads))
	for float64(len(found)) < maxWildShare*float64(len(b.runs)) {
		worst, largest := -1, 0.0
		for _, i := range left {
			pivot := precision.At(i, i)
			size := floats.Norm(floats.DivTo(scaled, weights.RawRowView(i), spreads), math.Inf(1)) / pivot
			// √pivot standardises the residual: a run on the edge is harder to predict.
			if size > wildSpreads && size*math.Sqrt(pivot) > largest {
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
