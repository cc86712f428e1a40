package emulator

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

const (
	// fewestRepeats is the number of runs, beyond one a point, that measures a scatter to 25%.
	// With fewer, or with under fewestPoints points, repeated points stay runs like any other.
	fewestRepeats, fewestPoints = 8, 5
	// pooledRepeats is the number from which one point's noise is estimated, with its neighbours'
	// if need be. Weights from fewer would favour the points whose replicates agree by chance.
	pooledRepeats = 16
)

// averaged returns runs whose repeated points are laid out as a campaign's replicates are: each
// of their rows has the point's mean, the error of that mean, and its Replicates. Runs
// that declare errors have said what their noise is, and stay as they are.
func (r Runs) averaged(o Options) Runs {
	if r.Errors != nil || r.Replicates != nil || o.filled().Noise != "per-run" || r.check() != nil {
		return r
	}
	usable, _ := r.split()
	points, repeats := r.byPoint(usable), 0
	n, m := r.Y.Dims()
	replicates := make([]*mat.Dense, n)
	for _, rows := range points {
		if len(rows) > 1 {
			replicates[rows[0]] = linalg.PickRows(r.Y, rows)
			repeats += len(contrasts(replicates[rows[0]]))
		}
	}
	if repeats < fewestRepeats || len(points) < fewestPoints {
		return r
	}
	r.Y, r.Errors, r.Replicates = mat.DenseCopyOf(r.Y), mat.NewDense(n, m, nil), replicates
	for j := range m {
		pooled := 0.0
		for _, rows := range points {
			if own := replicates[rows[0]]; own != nil {
				mean, variance := stat.MeanVariance(mat.Col(nil, j, own), nil)
				pooled += variance * float64(len(rows)-1) / float64(len(usable)-len(points))
				for _, i := range rows {
					r.Y.Set(i, j, mean)
					r.Errors.Set(i, j, math.Sqrt(variance/float64(len(rows))))
					replicates[i] = own
				}
			}
		}
		for _, i := range usable {
			if replicates[i] == nil {
				r.Errors.Set(i, j, math.Sqrt(pooled))
			}
		}
	}
	return r
}

// byPoint groups some rows by their point, in order of first appearance.
func (r Runs) byPoint(rows []int) [][]int {
	_, groups := lists.Partition(lists.Map(rows, func(i int) string { return fmt.Sprint(r.X.RawRowView(i)) }))
	return lists.Map(groups, func(group []int) []int { return lists.Pick(rows, group) })
}

// contrasts returns Helmert's n − 1 contrasts of n replicates, which are uncorrelated and have the
// replicates' covariance. Failed replicates do not count. There are none if all are equal.
func contrasts(replicates *mat.Dense) (rows [][]float64) {
	var mean []float64
	differ := false
	for _, y := range succeeded(replicates) {
		if mean == nil {
			mean = slices.Clone(y)
			continue
		}
		k, step := float64(len(rows)+1), floats.SubTo(make([]float64, len(y)), y, mean)
		differ = differ || floats.Norm(step, 1) > 0
		floats.AddScaled(mean, 1/(k+1), step)
		rows = append(rows, floats.ScaleTo(step, math.Sqrt(k/(k+1)), step))
	}
	if !differ {
		return nil
	}
	return rows
}

// succeeded returns the usable rows of a table, which may be nil.
func succeeded(y *mat.Dense) [][]float64 {
	return slices.DeleteFunc(linalg.RowViews(y), func(row []float64) bool { return slices.ContainsFunc(row, unusable) })
}

// deviations returns the contrasts of the transformed replicates at each of the used runs,
// or nil if they are too few. Where a transform does not reach a value, its tangent serves.
func (r Runs) deviations(used []int, transforms []Transform) [][][]float64 {
	if r.Replicates == nil {
		return nil
	}
	all := lists.Map(used, func(i int) [][]float64 {
		if r.Replicates[i] == nil {
			return nil
		}
		var latent mat.Dense
		latent.Apply(func(_, j int, y float64) float64 {
			g, mean := transforms[j], r.Y.At(i, j)
			if z := g.Apply(y); numeric.Finite(z) {
				return z
			}
			return g.Apply(mean) + g.Slope(mean)*(y-mean)
		}, r.Replicates[i])
		return contrasts(&latent)
	})
	if len(slices.Concat(all...)) < fewestRepeats {
		return nil
	}
	return all
}

// useReplicates takes the noise of the scores from the replicates, whose scatter may be correlated
// between observables. Errors alone would leave that part to count as the emulator's.
func (r *Reduction) useReplicates(runs Runs) {
	used := r.about.Used
	deviations := runs.deviations(used, r.about.Transforms)
	if deviations == nil || r.scoreNoise == nil {
		return
	}
	projections, unit := r.projections(r.vectors).T(), linalg.PickRows(r.design, used)
	squares := lists.Map(deviations, func(rows [][]float64) []float64 {
		if rows == nil {
			return nil
		}
		return linalg.ColumnMeans(squared(linalg.Mul(linalg.Stack(rows), projections)))
	})
	var factor [][]float64
	replicated := lists.Where(len(used), func(i int) bool { return len(succeeded(runs.Replicates[used[i]])) > 1 })
	counts := lists.Map(used, func(run int) float64 { return float64(max(1, len(succeeded(runs.Replicates[run])))) })
	for i := range used {
		distances := lists.Generate(len(used), func(other int) float64 { return floats.Distance(unit.RawRowView(i), unit.RawRowView(other), 2) })
		lists.SortBy(replicated, func(other int) float64 { return distances[other] })
		noise, repeats := r.scoreNoise.RawRowView(i), 0.0
		clear(noise)
		for _, other := range replicated {
			if squares[other] != nil {
				floats.AddScaled(noise, counts[other]-1, squares[other])
			}
			if repeats += counts[other] - 1; repeats >= pooledRepeats {
				break
			}
		}
		floats.Scale(1/(repeats*counts[i]), noise)
		factor = append(factor, deviations[i]...)
	}
	// The mean covariance of a point's noise is that of one run, times the mean of 1/count.
	r.about.Replicates = stat.HarmonicMean(counts, nil)
	r.noiseFactor = linalg.Stack(factor)
	r.noiseFactor.Scale(1/math.Sqrt((floats.Sum(counts)-float64(len(used)))*r.about.Replicates), r.noiseFactor)
	r.about.Info.choose("noise and its correlations: from %d replicates at %d points", int(floats.Sum(counts)), len(used))
}

// noiseAlong returns the mean variance that the runs' noise gives a projection of the observables.
func (r *Reduction) noiseAlong(projection *mat.Dense) float64 {
	if r.noiseFactor != nil {
		return mat.Sum(squared(linalg.Mul(projection, r.noiseFactor.T())))
	}
	return floats.Dot(squared(projection).RawRowView(0), r.columns.RawRowView(noiseRow))
}
