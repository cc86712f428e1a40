package trust

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/design"
)

// stochastic holds the problems of the development half whose data are one run of the simulator.
var stochastic = []problem{
	{
		// The weekly cases of a chain-binomial SIR epidemic among 2,000 people. Chance in the first
		// weeks moves the whole wave, so the scatter is correlated, and far above the errors of counting.
		name: "epidemic", sound: true, runs: 400, design: repeated(10),
		parameters: design.Space{linear("transmission", 0.25, 0.45), linear("recovery", 0.08, 0.16)},
		groups:     []string{"cases"}, x: grid(1, 10, 10),
		realisation: func(p, weeks []float64, src *rand.Rand) [][]float64 {
			const people, daysPerWeek = 2000.0, 7
			susceptible, infectious, cases := people-10, 10.0, make([]float64, len(weeks))
			leaving := func(n, rate float64) float64 {
				if n == 0 || rate == 0 {
					return 0
				}
				return distuv.Binomial{N: n, P: -math.Expm1(-rate), Src: src}.Rand()
			}
			for day := range daysPerWeek * len(weeks) {
				infected, recovered := leaving(susceptible, p[0]*infectious/people), leaving(infectious, p[1])
				susceptible, infectious = susceptible-infected, infectious+infected-recovered
				cases[day/daysPerWeek] += infected
			}
			return [][]float64{cases}
		},
		experiment: gaussian{absolute: 2},
	},
}

// outputs returns what the simulator gives at a point of the unit cube: a draw if it is stochastic.
func (p *problem) outputs(src *rand.Rand) func(unit []float64) []float64 {
	if p.realisation == nil {
		return p.expected
	}
	return func(unit []float64) []float64 { return slices.Concat(p.realisation(p.values(unit), p.x, src)...) }
}

// repeated gives a Latin hypercube with so many runs at each point.
func repeated(replicates int) func(runs, parameters int, src *rand.Rand) *mat.Dense {
	return func(runs, parameters int, src *rand.Rand) *mat.Dense {
		points, x := design.LatinHypercube(runs/replicates, parameters, src), mat.NewDense(runs, parameters, nil)
		for i := range runs {
			x.SetRow(i, points.RawRowView(i/replicates))
		}
		return x
	}
}
