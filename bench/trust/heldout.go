package trust

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/design"
)

// heldOut holds the problems that were written after the tuning. Nothing may be tuned
// on them: a problem that has guided a change moves to the development half.
var heldOut = []problem{
	{
		// A drug is absorbed from the gut and cleared from the blood.
		name: "dosing", sound: true, runs: 40,
		parameters: design.Space{logarithmic("absorption", 0.8, 3), logarithmic("clearance", 0.05, 0.4), linear("volume", 20, 60)},
		groups:     []string{"concentration"}, x: []float64{0.25, 0.5, 1, 2, 4, 6, 8, 12, 18, 24},
		model: func(p, t []float64) [][]float64 {
			return curves(1, t, func(_ int, t float64) float64 {
				return 500 / p[2] * p[0] / (p[0] - p[1]) * (math.Exp(-p[1]*t) - math.Exp(-p[0]*t))
			})
		},
		experiment: gaussian{absolute: 0.02, relative: 0.06},
	},
	{
		// A reactor's power after a step in reactivity, with one group of delayed neutrons and thermal feedback.
		name: "power-excursion", sound: true, runs: 60,
		parameters: design.Space{linear("reactivity", 0.1, 0.5), linear("precursor_decay", 0.05, 0.15), linear("feedback", 0.002, 0.01), linear("cooling", 0.02, 0.1)},
		groups:     []string{"precursors", "temperature"}, x: grid(5, 60, 7),
		model: func(p, t []float64) [][]float64 {
			return integrate([]float64{1, 0}, t, 1, func(dydt, y []float64) {
				power := y[0] / (1 - p[0] + p[2]*y[1]) // the prompt jump
				dydt[0], dydt[1] = p[1]*(power-y[0]), power-p[3]*y[1]
			})
		},
		experiment: gaussian{relative: 0.01},
	},
	{
		// Dust that glows as a grey body, seen from its peak far down the Wien tail, with a shared calibration.
		name: "grey-body", sound: true, runs: 45,
		parameters: design.Space{logarithmic("mass", 0.1, 10), linear("temperature", 15, 40), linear("index", 1, 2.2)},
		groups:     []string{"flux"}, x: []float64{0.3, 0.6, 1.2, 2, 3, 4.3, 6, 9},
		model: func(p, terahertz []float64) [][]float64 {
			return curves(1, terahertz, func(_ int, f float64) float64 { return p[0] * math.Pow(f, 3+p[2]) / math.Expm1(48*f/p[1]) })
		},
		experiment: gaussian{relative: 0.05, shared: 0.07},
	},
	{
		// A magnet's order parameter vanishes above a critical temperature that moves through the measured ones.
		name: "curie-point", sound: true, runs: 60,
		parameters: design.Space{linear("critical", 0.9, 1.3), linear("exponent", 0.3, 0.5), linear("saturation", 0.8, 1.2)},
		groups:     []string{"magnetisation"}, x: grid(0.2, 1.4, 9),
		model: func(p, t []float64) [][]float64 {
			return curves(1, t, func(_ int, t float64) float64 { return 0.05 + p[2]*math.Pow(max(0, 1-t/p[0]), p[1]) })
		},
		experiment: gaussian{absolute: 0.03},
	},
	{
		// Counts of two decaying isotopes on a flat background, down to a few in a bin.
		name: "two-isotopes", sound: true, runs: 75,
		parameters: design.Space{linear("fast", 300, 900), linear("fast_life", 0.5, 1.5), linear("slow", 40, 160), linear("slow_life", 4, 10), linear("background", 2, 8)},
		groups:     []string{"counts"}, x: []float64{0, 0.5, 1, 2, 3, 5, 8, 12, 18, 26, 40},
		model: func(p, t []float64) [][]float64 {
			return curves(1, t, func(_ int, t float64) float64 { return p[0]*math.Exp(-t/p[1]) + p[2]*math.Exp(-t/p[3]) + p[4] })
		},
		experiment: counting{},
	},
	{
		// A lattice code gives two correlators, with declared errors that grow with time and pass the data's.
		name: "correlators", sound: true, runs: 75, declared: true,
		parameters: design.Space{linear("ground", 0.15, 0.3), linear("gap", 0.3, 0.7), linear("overlap", 0.8, 1.5), linear("excited", 0.3, 1), linear("splitting", 0.05, 0.2)},
		groups:     []string{"pseudoscalar", "vector"}, x: grid(1, 11, 6),
		model: func(p, t []float64) [][]float64 {
			return curves(2, t, func(g int, t float64) float64 {
				return p[2] * math.Exp(-(p[0]+float64(g)*p[4])*t) * (1 + p[3]*math.Exp(-p[1]*t))
			})
		},
		noise: func(y float64, src *rand.Rand) (value, sd float64) {
			sd = 0.012 * math.Sqrt(y)
			return y + sd*src.NormFloat64(), sd
		},
		experiment: gaussian{relative: 0.02},
	},
	{
		// A shower code whose undeclared noise is skewed: each output has a log-normal factor of mean 1.
		name: "air-showers", sound: true, runs: 60,
		parameters: design.Space{linear("depth", 600, 800), linear("length", 60, 90), logarithmic("size", 1, 5)},
		groups:     []string{"particles"}, x: grid(400, 1000, 9),
		model: func(p, depth []float64) [][]float64 {
			return curves(1, depth, func(_ int, x float64) float64 { return p[2] * math.Pow(x/p[0], p[0]/p[1]) * math.Exp((p[0]-x)/p[1]) })
		},
		noise: func(y float64, src *rand.Rand) (value, sd float64) {
			const sigma = 0.08
			return y * distuv.LogNormal{Mu: -sigma * sigma / 2, Sigma: sigma, Src: src}.Rand(), sigma * y
		},
		experiment: gaussian{relative: 0.04},
	},
	{
		// The deflection of a cantilever of twelve segments, each of its own stiffness.
		name: "cantilever", sound: true, runs: 150,
		parameters: func() (segments design.Space) {
			for j := range 12 {
				segments = append(segments, linear(fmt.Sprintf("stiffness_%02d", j), 0.6, 1.6))
			}
			return segments
		}(),
		groups: []string{"deflection"}, x: grid(1.0/12, 1, 12),
		model: func(stiffness, x []float64) [][]float64 {
			return curves(1, x, func(_ int, x float64) (deflection float64) {
				for j, k := range stiffness {
					s := (float64(j) + 0.5) / 12
					deflection += max(0, x-s) * (1 - s) / k / 12
				}
				return deflection
			})
		},
		experiment: gaussian{relative: 0.01},
	},
	{
		// A loaded column bends ever more towards its buckling load. Past it, in a sixth of the box, the solver fails.
		name: "buckling", runs: 50,
		parameters: design.Space{linear("rigidity", 0.8, 2), linear("length", 0.8, 1.2), linear("bow", 0.005, 0.02)},
		groups:     []string{"sway"}, x: grid(1, 8, 8),
		model: func(p, load []float64) [][]float64 {
			critical := math.Pi * math.Pi * p[0] / (p[1] * p[1])
			if critical < 9.5 {
				return nil
			}
			return curves(1, load, func(_ int, f float64) float64 { return p[2] * f / (critical - f) })
		},
		experiment: gaussian{relative: 0.03},
	},
	{
		// The isotherms of a van der Waals gas, with runs over 75% of each range.
		name: "real-gas", runs: 40, design: partOfBox(0.75),
		parameters: design.Space{linear("attraction", 1, 3), linear("covolume", 0.1, 0.35)},
		groups:     []string{"cold", "warm"}, x: grid(0.6, 3, 6),
		model: func(p, volume []float64) [][]float64 {
			return curves(2, volume, func(g int, v float64) float64 { return (3+float64(g))/(v-p[1]) - p[0]/(v*v) })
		},
		experiment: gaussian{relative: 0.005},
	},
}
