package trust

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
)

// A half is a set of problems that is scored apart from the others.
type half struct {
	name     string
	problems []problem
}

var halves = []half{{"development", slices.Concat(development, stochastic)}, {"held-out", heldOut}, {"moving", moving}, {"related", helped}}

// A problem is a simulator, the runs that a user makes of it, and an experiment.
type problem struct {
	name string
	// sound says that the design is good, the simulator works over the whole box and
	// the error model is right. Only then is a warning a false one.
	sound bool
	// parameters have priors that are flat on their scales.
	parameters design.Space

	// The observables are one curve over x for each group.
	groups []string
	x      []float64
	// model returns the expected curves at the parameter values p, or nil where the simulator fails.
	model func(p, x []float64) [][]float64
	// realisation takes its place for a stochastic simulator, of which the data are one run.
	// There is then no exact posterior, and nothing is predicted.
	realisation func(p, x []float64, src *rand.Rand) [][]float64

	runs int
	// design gives points in the unit cube; by default, a maximin Latin hypercube.
	design func(runs, parameters int, src *rand.Rand) *mat.Dense
	// noise turns an expected value into one run's output and its standard deviation.
	// It is nil for a deterministic simulator.
	noise func(expected float64, src *rand.Rand) (value, sd float64)
	// declared says that the user gives those standard deviations as runs.errors.
	declared bool
	// related, if not nil, is given as `related`.
	related *relative

	experiment experiment
}

// expected returns all observables at a point of the unit cube, or nil where the simulator fails.
func (p *problem) expected(unit []float64) []float64 {
	return slices.Concat(p.model(p.values(unit), p.x)...)
}

func (p *problem) values(unit []float64) []float64 {
	values := make([]float64, len(unit))
	for j, r := range p.parameters {
		values[j] = r.FromUnit(unit[j])
	}
	return values
}

func linear(name string, low, high float64) design.Range {
	return design.Range{Name: name, Low: low, High: high}
}

func logarithmic(name string, low, high float64) design.Range {
	return design.Range{Name: name, Low: low, High: high, Log: true}
}

// grid returns n evenly spaced values, both ends included.
func grid(low, high float64, n int) []float64 { return floats.Span(make([]float64, n), low, high) }

// curves returns f(group, x) for each of n groups.
func curves(n int, x []float64, f func(group int, x float64) float64) [][]float64 {
	y := make([][]float64, n)
	for g := range y {
		y[g] = make([]float64, len(x))
		for i := range x {
			y[g][i] = f(g, x[i])
		}
	}
	return y
}

// integrate solves dy/dt from t = 0 by the classical Runge–Kutta method, with steps of at
// most maxStep. It returns the curve of each component of y over the rising times.
func integrate(y, times []float64, maxStep float64, derivative func(dydt, y []float64)) [][]float64 {
	solution := curves(len(y), times, func(int, float64) float64 { return 0 })
	slope, sum, stage := make([]float64, len(y)), make([]float64, len(y)), make([]float64, len(y))
	now := 0.0
	for i, t := range times {
		steps := math.Ceil((t - now) / maxStep)
		for range int(steps) {
			h := (t - now) / steps
			clear(sum)
			for _, s := range [4]struct{ advance, weight float64 }{{0, 1}, {0.5, 2}, {0.5, 2}, {1, 1}} {
				derivative(slope, floats.AddScaledTo(stage, y, s.advance*h, slope))
				floats.AddScaled(sum, s.weight, slope)
			}
			floats.AddScaled(y, h/6, sum)
		}
		for g := range y {
			solution[g][i] = y[g]
		}
		now = t
	}
	return solution
}
