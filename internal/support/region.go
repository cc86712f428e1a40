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
	rate, weight := 0.0, newWeight(len(runs), axes)
	votes := make([]tally, len(runs))
	for i, run := range runs {
		if run.lost {
			rate += 1 / float64(len(runs))
		}
		for j, other := range runs[:i] {
			w := weight.between(run.point, other.point)
			votes[i].add(w, other.lost)
			votes[j].add(w, run.lost)
		}
	}
	for i, run := range runs {
		chance := (1-rateWeight)*votes[i].share() + rateWeight*rate
		if run.lost {
			sum += math.Log(chance / rate)
		} else {
			sum += math.Log((1 - chance) / (1 - rate))
		}
	}
	return sum
}

// weight is that of a run's vote, by its distance along the axes.
type weight struct {
	axes      []int
	softening float64 // added to the squared distance
}

func newWeight(runs int, axes []int) weight {
	return weight{axes, math.Pow(softRuns/float64(runs), 2/float64(len(axes))) * softShare * softShare}
}

func (w weight) between(p, q []float64) float64 {
	squared := w.softening
	for _, a := range w.axes {
		squared += (p[a] - q[a]) * (p[a] - q[a])
	}
	power := squared
	for range len(w.axes) / 2 {
		power *= squared
	}
	if len(w.axes)%2 == 1 {
		power *= math.Sqrt(squared)
	}
	return 1 / power
}

// tally sums the weights of the lost runs, and of all.
type tally struct{ lost, all float64 }

func (t *tally) add(weight float64, lost bool) {
	if t.all += weight; lost {
		t.lost += weight
	}
}

func (t tally) share() float64 { return t.lost / t.all }

// chance returns the weighted share of lost runs around a point.
func (r *Region) chance(point []float64) float64 {
	var votes tally
	weight := newWeight(len(r.runs), r.Axes)
	for _, run := range r.runs {
		votes.add(weight.between(run.point, point), run.lost)
	}
	return votes.share()
}

// Contains reports whether a run at the point would more likely be lost than not.
func (r *Region) Contains(point []float64) bool { return r.chance(point) > 0.5 }

// Chances returns for each point the chance that a run there would be lost.
func (r *Region) Chances(points [][]float64) []float64 {
	chances := make([]float64, len(points))
	parallel.Chunks(len(points), 64, func(from, to int) {
		for i := from; i < to; i++ {
			chances[i] = r.chance(points[i])
		}
	})
	return chances
}
