package support

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Region is where runs are lost, as a vote of the nearby runs tells it. A run's weight is
// its distance to the power −(k + 2) in the k parameters that matter, which is steep
// enough for the few near runs to outweigh the many far ones.
type Region struct {
	// Clustered says that the losses depend on the parameters, beyond chance.
	Clustered bool
	// Axes are then those parameters, the most telling first. Otherwise they are all of them.
	Axes []int

	runs []outcome
}

type outcome struct {
	point []float64
	lost  bool
}

// NewRegion learns where the given rows of runs lie among the others. It
// ignores runs that have no place, such as negative values on a log scale.
func NewRegion(runs *mat.Dense, lost []int) *Region {
	n, d := runs.Dims()
	r, places := &Region{Axes: lists.Indices(d)}, lists.Places(lost)
	for _, i := range rng.New(0, "lost runs").Perm(n) {
		if _, isLost := places[i]; !slices.ContainsFunc(runs.RawRowView(i), numeric.NotFinite) {
			r.runs = append(r.runs, outcome{runs.RawRowView(i), isLost})
		}
	}
	if len(lost) < 2 {
		return r
	}
	// Forward selection: each round adds the parameter that raises the score most.
	var chosen []int
	sample, best := r.runs[:min(len(r.runs), clusterRuns)], math.Inf(-1)
	for before := -1; before < len(chosen); {
		before = len(chosen)
		base := slices.Clip(chosen)
		others := lists.Without(lists.Indices(d), base)
		gains := make([]float64, len(others))
		parallel.Each(len(others), func(i int) { gains[i] = logOdds(sample, append(base, others[i])) })
		for i, gain := range gains {
			if gain > best {
				chosen, best = append(base, others[i]), gain
			}
		}
	}
	if r.Clustered = best > math.Log(clusterOdds*float64(d)); r.Clustered {
		r.Axes = chosen
	}
	return r
}

// logOdds returns how much better than their rate the vote of the others predicts which runs are lost.
func logOdds(runs []outcome, axes []int) (sum float64) {
	rate := 0.0
	for _, run := range runs {
		if run.lost {
			rate += 1 / float64(len(runs))
		}
	}
	for i, run := range runs {
		chance := (1-rateWeight)*vote(runs, axes, run.point, i) + rateWeight*rate
		if run.lost {
			sum += math.Log(chance / rate)
		} else {
			sum += math.Log((1 - chance) / (1 - rate))
		}
	}
	return sum
}

// vote returns the weighted share of lost runs, without the run at the given place.
func vote(runs []outcome, axes []int, point []float64, without int) float64 {
	softening := math.Pow(softRuns/float64(len(runs)), 2/float64(len(axes))) * softShare * softShare
	var lost, all float64
	for i, run := range runs {
		if i == without {
			continue
		}
		squared := softening
		for _, a := range axes {
			squared += (run.point[a] - point[a]) * (run.point[a] - point[a])
		}
		power := squared
		for range len(axes) / 2 {
			power *= squared
		}
		if len(axes)%2 == 1 {
			power *= math.Sqrt(squared)
		}
		weight := 1 / power
		if all += weight; run.lost {
			lost += weight
		}
	}
	return lost / all
}

// Contains reports whether a run at the point would more likely be lost than not.
func (r *Region) Contains(point []float64) bool { return vote(r.runs, r.Axes, point, -1) > 0.5 }

// Chances returns for each point the chance that a run there would be lost.
func (r *Region) Chances(points [][]float64) []float64 {
	chances := make([]float64, len(points))
	parallel.Chunks(len(points), 64, func(from, to int) {
		for i := from; i < to; i++ {
			chances[i] = vote(r.runs, r.Axes, points[i], -1)
		}
	})
	return chances
}
