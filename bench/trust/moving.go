package trust

import (
	"math"

	"github.com/emucal/emucal/design"
)

// moving holds curves whose features move by many widths, with 20 runs for each parameter.
// The emulator's networks were not tuned on them.
var moving = []problem{
	{
		// A decaying tracer breaks through at the end of a column (Ogata and Banks, with first-order loss).
		name: "breakthrough", sound: true, runs: 80,
		parameters: design.Space{linear("velocity", 0.6, 2), logarithmic("dispersivity", 5e-4, 3e-3), linear("decay", 0, 0.5), linear("source", 0.7, 1.3)},
		groups:     []string{"concentration"}, x: grid(0.3, 2.2, 120),
		model: func(p, t []float64) [][]float64 {
			dispersion := p[0] * p[1]
			speed := math.Sqrt(p[0]*p[0] + 4*p[2]*dispersion)
			return curves(1, t, func(_ int, t float64) float64 {
				return p[3] / 2 * math.Exp((p[0]-speed)/(2*dispersion)) * math.Erfc((1-speed*t)/(2*math.Sqrt(dispersion*t)))
			})
		},
		experiment: gaussian{absolute: 0.02},
	},
	{
		// A piston drives a shock into a gas at rest, and is itself a second front. The density
		// follows from the Rankine–Hugoniot conditions, smeared as by a solver's viscosity.
		name: "piston", sound: true, runs: 60,
		parameters: design.Space{linear("mach", 1.5, 3), linear("gamma", 1.2, 1.67), linear("viscosity", 0.02, 0.05)},
		groups:     []string{"density"}, x: grid(0.3, 3.3, 150),
		model: func(p, x []float64) [][]float64 {
			compression := (p[1] + 1) * p[0] * p[0] / ((p[1]-1)*p[0]*p[0] + 2)
			beyond := func(x, front float64) float64 { return (1 + math.Tanh((x-front)/p[2])) / 2 }
			return curves(1, x, func(_ int, x float64) float64 {
				return compression*beyond(x, p[0]*(1-1/compression)) - (compression-1)*beyond(x, p[0])
			})
		},
		experiment: gaussian{absolute: 0.1},
	},
	{
		// Counts of a Fano resonance, whose dip and peak interfere with the continuum.
		name: "fano", sound: true, runs: 80,
		parameters: design.Space{linear("energy", 59, 61), linear("width", 0.1, 0.25), linear("asymmetry", 1, 3), linear("continuum", 200, 500)},
		groups:     []string{"counts"}, x: grid(58, 62, 100),
		model: func(p, energy []float64) [][]float64 {
			return curves(1, energy, func(_ int, e float64) float64 {
				detuning := 2 * (e - p[0]) / p[1]
				return p[3] * (0.4 + (p[2]+detuning)*(p[2]+detuning)/(1+detuning*detuning))
			})
		},
		experiment: counting{},
	},
	{
		// A scintillator's pulse, a Gaussian with an exponential tail, and its echo from the end of a cable.
		name: "pulse", sound: true, runs: 100,
		parameters: design.Space{linear("arrival", 10, 50), linear("rise", 1.2, 2.5), linear("decay", 3, 8), linear("charge", 5, 15), linear("echo", 0.1, 0.5)},
		groups:     []string{"voltage"}, x: grid(0, 100, 200),
		model: func(p, t []float64) [][]float64 {
			const delay = 25
			shape := func(t float64) float64 {
				ratio := p[1] / p[2]
				return math.Exp(ratio*ratio/2-t/p[2]) * math.Erfc((ratio-t/p[1])/math.Sqrt2) / (2 * p[2])
			}
			return curves(1, t, func(_ int, t float64) float64 { return p[3] * (shape(t-p[0]) + p[4]*shape(t-p[0]-delay)) })
		},
		experiment: gaussian{absolute: 0.03},
	},
}
