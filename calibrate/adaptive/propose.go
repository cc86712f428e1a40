package adaptive

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// MaxWave is the most runs that are proposed at once. Time grows as its cube.
const MaxWave = 1000

const (
	// exploreEvery says how often a run goes into the design's largest gap instead,
	// since an emulator that is wrong and sure of itself asks for no run.
	exploreEvery = 10
	// All runs go there once the errors left add up to less than this: (0.05 sd)².
	negligible = 0.0025
	// A relative of up to this cost is run wherever the main simulator is.
	pairedCost = 0.25
)

// Analysis is a calibration so far.
type Analysis struct {
	Posterior *calibrate.Posterior
	// Draws are from Posterior, in parameter values.
	Draws *mat.Dense
	// Model is the emulator to improve, and Term its place among the posterior's terms.
	Model *emulator.Model
	Term  int
	// Runs has the parameter values of the runs that Model was given, failed ones included.
	Runs *mat.Dense
	// Related is empty, or has an entry for each relative that Model was given.
	Related []Relative
}

// Propose returns the parameter values of n further runs, in the columns of the
// model's space and in the order in which they were picked. All are distinct,
// and meet the prior's constraints.
func Propose(ctx context.Context, a Analysis, n int, seed uint64) (*mat.Dense, error) {
	a.Related = nil
	waves, err := Allocate(ctx, a, n, seed)
	if err != nil {
		return nil, err
	}
	return waves[0], nil
}

// Allocate is [Propose] for about the cost of n main runs, which it spends on the main simulator and its
// relatives: always on the run that gains most for its cost. It returns the main simulator's points
// and then each relative's, which are nil for one that gets none.
func Allocate(ctx context.Context, a Analysis, n int, seed uint64) ([]*mat.Dense, error) {
	if n < 1 || n > MaxWave {
		return nil, fmt.Errorf("adaptive: a wave has 1 to %d runs, not %d", MaxWave, n)
	}
	x, weights, err := candidates(ctx, a, n, seed)
	if err != nil {
		return nil, err
	}
	unit, precision := a.place(x)
	a.scatter(unit, weights, seed)
	levels := a.levels(unit, precision, weights)
	for budget := float64(n); ; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l, candidate := choose(levels, budget)
		if l == nil && budget >= 1 {
			return nil, fmt.Errorf("adaptive: the prior leaves only %d new points for this simulator", len(levels[0].picked))
		} else if l == nil {
			break
		}
		l.pick(candidate)
		budget -= l.cost
		for _, relative := range levels[1:] { // a run of both at one point gives their difference exactly
			if l.number == 0 && relative.cost <= pairedCost && relative.near.gap[candidate] > sameRun {
				relative.pick(candidate)
				budget -= relative.cost
			}
		}
	}
	waves := make([]*mat.Dense, 1+len(a.Related))
	for _, l := range levels {
		if l.picked != nil {
			waves[l.number] = a.values(linalg.PickRows(unit, l.picked))
		}
	}
	return waves, nil
}

// choose returns the next run of which a budget pays at least half, or a nil level.
// A relative whose errors no longer matter gets none.
func choose(levels []*level, budget float64) (chosen *level, candidate int) {
	highest := math.Inf(-1)
	for _, l := range levels {
		if l.cost > 2*budget || l.number > 0 && l.left() < negligible {
			continue
		}
		if best, rate := l.best(); rate > highest {
			chosen, candidate, highest = l, best, rate
		}
	}
	if chosen != nil && (chosen.left() < negligible || (chosen.made+len(chosen.picked)+1)%exploreEvery == 0) {
		candidate = chosen.near.best(chosen.near.gap)
	}
	return chosen, candidate
}

// Typical returns n of the draws, from all over the sample, in the columns of the
// model's space. A larger n begins with the same ones.
func (a Analysis) Typical(n int) *mat.Dense {
	unit, _ := a.place(a.Posterior.Working(numeric.SpacedRows(a.Draws, n)))
	return a.values(unit)
}

// values leaves the model's unit coordinates, without rounding past a range's edge.
func (a Analysis) values(unit *mat.Dense) *mat.Dense {
	space := a.Model.Space()
	values := space.FromUnit(unit)
	values.Apply(func(_, j int, v float64) float64 { return numeric.Clamp(v, space[j].Low, space[j].High) }, values)
	return values
}

// component follows one process over the candidates as runs are picked.
type component struct {
	// covariance is the uncertainty that runs can remove, and noise the variance of one run.
	covariance *mat.Dense
	noise      float64
	// weights and precision belong to the candidates as places where the emulator
	// is needed. The precision, λ/(1 + λv), is the slope of ln(1 + λv).
	weights, precision []float64
	// gain is, for a run at each candidate x, Σᵣ weight·precision·Cov(r, x)²/(Cov(x, x) + noise).
	gain []float64
	// left is Σᵣ weight·precision·Cov(r, r), the most that any number of runs could gain.
	left float64
}

func newComponent(covariance *mat.Dense, noise float64, weights, precision []float64) *component {
	c := &component{covariance: covariance, noise: noise, weights: weights, precision: precision, gain: make([]float64, len(weights))}
	c.subtract(make([]float64, len(weights)), 0)
	return c
}

// runVariance is the variance of a run's result at a candidate.
func (c *component) runVariance(x int) float64 { return max(0, c.covariance.At(x, x)) + c.noise }

// observe conditions on a run at a candidate, whatever its result.
func (c *component) observe(x int) {
	// The precision times the variance is below 1, unless by rounding or by a likelihood that is not Gaussian.
	const leastLeft = 1e-3
	column, scale := slices.Clone(c.covariance.RawRowView(x)), 1/c.runVariance(x)
	for r, covariance := range column {
		c.precision[r] /= max(leastLeft, 1-c.precision[r]*scale*covariance*covariance)
	}
	c.subtract(column, scale)
}

// subtract takes scale·column·columnᵀ from the covariance, and renews the gains in the same pass.
func (c *component) subtract(column []float64, scale float64) {
	need := floats.MulTo(make([]float64, len(column)), c.weights, c.precision)
	c.left = 0
	for x := range column {
		row, share, sum := c.covariance.RawRowView(x)[:len(column)], scale*column[x], 0.0
		for r, v := range column {
			row[r] -= share * v
			sum += need[r] * row[r] * row[r]
		}
		c.gain[x] = sum / c.runVariance(x)
		c.left += need[x] * row[x]
	}
}
