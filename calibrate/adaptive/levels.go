package adaptive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// LeastCost is the cost of the cheapest related run, as a share of a main one.
const LeastCost = 1e-6

// Relative is a simulator from which the model has learned.
type Relative struct {
	// Runs are those that the model was given.
	Runs emulator.Runs
	// Cost is that of a further run, over that of a main one. It is 0 if there can be none.
	Cost float64
}

// level is a simulator that can be run, with the components that its runs make better known.
type level struct {
	number     int // as in [emulator.Model.Levels]
	cost       float64
	components []*component
	near       *neighbours
	// made counts its earlier runs, and picked lists the candidates that it is to run at.
	made   int
	picked []int
}

// levels returns the main simulator, and then those relatives that can be run and that the model uses.
func (a Analysis) levels(unit, precision *mat.Dense, weights []float64) []*level {
	space, info, owners := a.Model.Space(), a.Model.Info(), a.Model.Levels()
	levels := []*level{{cost: 1, made: linalg.Rows(a.Runs), near: newNeighbours(unit, space.ToUnit(a.Runs), slices.Concat(info.FailedRuns, info.WildRuns))}}
	for i, r := range a.Related {
		if r.Cost > 0 && slices.Contains(owners, i+1) {
			levels = append(levels, &level{number: i + 1, cost: r.Cost, made: linalg.Rows(r.Runs.X), near: a.nearRelative(r.Runs, unit)})
		}
	}
	for _, l := range levels {
		own := lists.Where(len(owners), func(c int) bool { return owners[c] == l.number })
		l.components = make([]*component, len(own))
		parallel.Each(len(own), func(k int) {
			covariance, runNoise := a.Model.ComponentCovariance(own[k], unit)
			l.components[k] = newComponent(covariance, runNoise, weights, mat.Col(nil, own[k], precision))
		})
	}
	return levels
}

// nearRelative compares the candidates with a relative's runs, in the parameters that it has.
func (a Analysis) nearRelative(runs emulator.Runs, unit *mat.Dense) *neighbours {
	space, theirs := a.Model.Space(), lists.Places(runs.Space.Names())
	shared := lists.Where(len(space), func(j int) bool { _, has := theirs[space[j].Name]; return has })
	own := design.Space(lists.Pick(space, shared))
	points := linalg.PickColumns(runs.X, lists.Map(own.Names(), func(name string) int { return theirs[name] }))
	failed := slices.DeleteFunc(lists.Indices(linalg.Rows(points)), func(i int) bool { return slices.ContainsFunc(runs.Y.RawRowView(i), numeric.Finite) })
	return newNeighbours(linalg.PickColumns(unit, shared), own.ToUnit(points), failed)
}

// left is the most that any number of the level's runs could gain.
func (l *level) left() (sum float64) {
	for _, c := range l.components {
		sum += c.left
	}
	return sum
}

// best returns the candidate at which the level's next run gains most, and the gain for the cost. It is −1 if none is left.
func (l *level) best() (candidate int, rate float64) {
	scores := make([]float64, len(l.near.gap))
	for _, c := range l.components {
		floats.Add(scores, c.gain)
	}
	if candidate = l.near.best(scores); candidate < 0 || len(l.picked) == MaxWave {
		return -1, math.Inf(-1)
	}
	return candidate, scores[candidate] * l.near.discount[candidate] / l.cost
}

// pick plans a run at a candidate.
func (l *level) pick(candidate int) {
	l.picked = append(l.picked, candidate)
	l.near.add(l.near.candidates.RawRowView(candidate))
	parallel.Each(len(l.components), func(c int) { l.components[c].observe(candidate) })
}

// assumedLeft is the share of a simulator's variance that a relative is taken to leave, before any run has told.
const assumedLeft = 0.1

// Split divides a budget, counted in main runs, between the main simulator and relatives of the given
// costs, before any run. It returns the numbers of runs, the main simulator's first. They go as
// √(variance/cost), as in multilevel Monte Carlo (Giles 2008), and each simulator gets at least three.
func Split(budget float64, costs []float64) []int {
	const fewest = 3
	shares, spent := []float64{math.Sqrt(assumedLeft)}, math.Sqrt(assumedLeft)
	for _, cost := range costs {
		variance := 1.0 // the cheapest carries it all, and the others a difference
		if cost > slices.Min(costs) {
			variance = assumedLeft
		}
		shares, spent = append(shares, math.Sqrt(variance/cost)), spent+math.Sqrt(variance*cost)
	}
	return lists.Map(shares, func(share float64) int { return min(MaxWave, max(fewest, int(math.Round(budget*share/spent)))) })
}
