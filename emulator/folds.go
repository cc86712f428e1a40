package emulator

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
)

// foldedInflation trains the whole emulator again without each fold of the runs.
// If clearly less than 90% of the folds' values then lie in their 90% intervals,
// it returns the factor on the variance that would put them there, and else 1.
func foldedInflation(ctx context.Context, runs Runs, r *Reduction, o Options) float64 {
	used := r.about.Used
	if len(used) < folds || len(used) > maxFoldedRuns {
		return 1
	}
	transformable := lists.Map(r.about.Transforms, func(t Transform) bool { return t != Identity })
	scores := make([]Validation, folds)
	parallel.Each(folds, func(fold int) {
		kept, held := splitFold(len(used), fold, folds)
		training := runs.subset(lists.Pick(used, kept))
		if reduction, err := reduce(ctx, training, o, transformable); err == nil {
			if model, err := train(ctx, training, reduction, o, 1, nil); err == nil {
				scores[fold] = model.HeldOut(runs.subset(lists.Pick(used, held)))
			}
		}
	})

	var pulls, coverages []float64 // of each value, and of each run
	for _, v := range scores {
		for i := range v.Runs {
			var own []float64
			for j, sd := range v.SD.RawRowView(i) {
				if sd > 0 {
					own = append(own, math.Abs(v.Truth.At(i, j)-v.Mean.At(i, j))/sd)
				}
			}
			pulls, coverages = append(pulls, own...), append(coverages, coverage90(own))
		}
	}
	coverage, sd := stat.MeanStdDev(coverages, nil)
	if !(coverage+sd/math.Sqrt(float64(len(coverages))) < 0.9) {
		return 1
	}
	factor := math.Pow(upperDecile(pulls)/z90, 2)
	if len(used) < minFoldedRuns {
		return min(factor, fewRunsLimit)
	}
	return factor
}

// splitFold returns the rows outside and inside one of so many folds of n rows.
func splitFold(n, fold, folds int) (kept, held []int) {
	held = lists.Where(n, func(i int) bool { return i%folds == fold })
	return lists.Without(lists.Indices(n), held), held
}
