package trust

import (
	"math"

	"github.com/emucal/emucal/design"
)

// A relative is a cheaper or older simulator of a problem's observables, of which the user has a table.
type relative struct {
	runs  int
	model func(p, x []float64) [][]float64
}

// helped holds problems with too few runs for an emulator of their own, and a relative.
var helped = []problem{
	{
		// A pendulum with drag. The coarse solver takes steps of a fifth of the period.
		name: "coarse-pendulum", sound: true, runs: 5,
		parameters: design.Space{linear("frequency", 0.9, 1.3), linear("drag", 0.05, 0.4), linear("angle", 0.6, 1.6)},
		groups:     []string{"angle"}, x: grid(1.5, 9, 6),
		model: pendulum(0.1), related: &relative{runs: 80, model: pendulum(1.5)},
		experiment: gaussian{absolute: 0.02},
	},
	{
		// A dose passes from the gut to the blood. The older model lacks the saturation of its removal.
		name: "older-model", sound: true, runs: 10,
		parameters: design.Space{linear("absorption", 0.5, 2), linear("removal", 0.1, 0.5), linear("dose", 0.5, 1.5)},
		groups:     []string{"concentration"}, x: grid(0.5, 8, 12),
		model: uptake(0.4), related: &relative{runs: 60, model: uptake(0)},
		experiment: gaussian{relative: 0.02},
	},
	{
		// The relative follows the dose as it should, which makes it look helpful. But it has
		// the removal the wrong way round, and a dip in the absorption that is not there.
		name: "misleading", sound: true, runs: 16,
		parameters: design.Space{linear("absorption", 0.5, 2), linear("removal", 0.1, 0.5), linear("dose", 0.5, 1.5)},
		groups:     []string{"concentration"}, x: grid(0.5, 8, 12),
		model: uptake(0.4),
		related: &relative{runs: 60, model: func(p, t []float64) [][]float64 {
			z := (p[0] - 1.2) / 0.2
			dip := 0.4 * math.Exp(-z*z)
			return uptake(0.4)([]float64{p[0] - dip, 0.45 - p[1]/2, p[2]}, t)
		}},
		experiment: gaussian{relative: 0.02},
	},
}

func pendulum(step float64) func(p, t []float64) [][]float64 {
	return func(p, t []float64) [][]float64 {
		return integrate([]float64{p[2], 0}, t, step, func(dydt, y []float64) {
			dydt[0], dydt[1] = y[1], -p[0]*p[0]*math.Sin(y[0])-p[1]*y[1]
		})[:1]
	}
}

// uptake has Michaelis–Menten removal, which is linear at a saturation of zero.
func uptake(saturation float64) func(p, t []float64) [][]float64 {
	return func(p, t []float64) [][]float64 {
		return integrate([]float64{p[2], 0}, t, 0.1, func(dydt, y []float64) {
			dydt[0], dydt[1] = -p[0]*y[0], p[0]*y[0]-p[1]*y[1]/(1+saturation*y[1])
		})[1:]
	}
}

// relatedFiles returns the tables of the trial's relative, whose points are its own.
func (t *trial) relatedFiles(observables []string) (points, outputs string) {
	other := *t.problem
	other.name, other.runs, other.model = t.name+" relative", t.related.runs, t.related.model
	unit, y, _ := (&trial{problem: &other, seed: t.seed}).simulate(len(observables), other.expected, " runs")
	return csv(other.runs, matrixColumns(t.parameters.Names(), t.parameters.FromUnit(unit))), csv(other.runs, matrixColumns(observables, y))
}
