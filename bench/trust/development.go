package trust

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/design"
)

// development holds the problems on which emucal may be tuned.
var development = []problem{
	{
		// A hot body cools by convection and radiation. The emulator's error is negligible.
		name: "cooling", sound: true, runs: 30,
		parameters: design.Space{linear("convection", 0.02, 0.2), linear("emissivity", 0.1, 0.9)},
		groups:     []string{"temperature"}, x: grid(1, 20, 15),
		model: func(p, t []float64) [][]float64 {
			const room = 295.0
			return integrate([]float64{1100}, t, 0.5, func(dydt, y []float64) {
				dydt[0] = -p[0]*(y[0]-room) - 2e-10*p[1]*(y[0]*y[0]*y[0]*y[0]-room*room*room*room)
			})
		},
		experiment: gaussian{absolute: 3},
	},
	{
		// Lotka–Volterra over about one cycle, whose period moves with the parameters.
		name: "predator-prey", sound: true, runs: 40,
		parameters: design.Space{linear("birth", 0.7, 1.3), linear("predation", 0.6, 1.4), linear("death", 0.7, 1.3), linear("conversion", 0.6, 1.4)},
		groups:     []string{"prey", "predators"}, x: grid(1.5, 7.5, 5),
		model: func(p, t []float64) [][]float64 {
			return integrate([]float64{2, 0.6}, t, 0.2, func(dydt, y []float64) {
				dydt[0], dydt[1] = y[0]*(p[0]-p[1]*y[1]), y[1]*(p[3]*y[0]-p[2])
			})
		},
		experiment: gaussian{relative: 0.02},
	},
	{
		// Counts of a Breit–Wigner peak, which moves by a few widths, on a falling background.
		name: "resonance", sound: true, runs: 48,
		parameters: design.Space{linear("mass", 2.8, 3.2), linear("width", 0.15, 0.35), linear("peak", 400, 1600), linear("background", 200, 800)},
		groups:     []string{"events"}, x: grid(2.5, 3.5, 11),
		model: func(p, m []float64) [][]float64 {
			return curves(1, m, func(_ int, m float64) float64 {
				detuning := 2 * (m - p[0]) / p[1]
				return p[2]/(1+detuning*detuning) + p[3]*math.Exp(3-m)
			})
		},
		experiment: counting{},
	},
	{
		// A fusion capsule's neutron spectrum. In about a tenth of the box the fuel
		// ignites, and the yield and the temperature jump.
		name: "ignition", sound: true, runs: 60,
		parameters: design.Space{linear("temperature", 3, 6), linear("areal_density", 0.1, 0.4), linear("mix", 0, 0.5)},
		groups:     []string{"neutrons"}, x: grid(13, 14.6, 12),
		model: func(p, energy []float64) [][]float64 {
			temperature, fuel := p[0], p[1]*(1-p[2])
			yield := fuel * temperature * temperature
			if fuel*temperature > 1.35 {
				yield, temperature = 5*yield, 1.3*temperature
			}
			return curves(1, energy, func(_ int, e float64) float64 {
				primary := math.Exp(-(e-14.1)*(e-14.1)/(0.03*temperature)) / math.Sqrt(temperature)
				return yield * (primary + 0.2*p[1]/(1+math.Exp(5*(e-14))))
			})
		},
		experiment: gaussian{relative: 0.05},
	},
	{
		// Tsallis spectra of pions, kaons and protons over ten decades, with a shared error of 10%.
		name: "hadron-spectra", sound: true, runs: 60,
		parameters: design.Space{logarithmic("volume", 100, 10_000), linear("temperature", 0.08, 0.16), linear("power", 6, 12), linear("strangeness", 0.4, 1)},
		groups:     []string{"pions", "kaons", "protons"}, x: []float64{0.3, 0.8, 1.5, 3, 7, 18},
		model: func(p, pT []float64) [][]float64 {
			mass, weight := [...]float64{0.14, 0.494, 0.938}, [...]float64{1, p[3], 2}
			return curves(3, pT, func(g int, pT float64) float64 {
				mT := math.Hypot(pT, mass[g])
				return p[0] * weight[g] * mT * math.Pow(1+mT/(p[2]*p[1]), -p[2])
			})
		},
		experiment: gaussian{relative: 0.04, shared: 0.1},
	},
	{
		// A Monte Carlo code with weighted events gives jet suppression in three centralities. Its noise
		// has heavy tails (Student's t with 3 degrees of freedom), exceeds the data's, and is not declared.
		name: "weighted-events", sound: true, runs: 90,
		parameters: design.Space{
			linear("loss", 0.5, 2), linear("energy_power", 0.2, 0.6), linear("length_power", 1, 2),
			linear("index", 4, 7), linear("cronin", 0, 0.6), linear("shadowing", 0.8, 1.1),
		},
		groups: []string{"central", "middle", "peripheral"}, x: []float64{5, 10, 20, 40, 80, 160},
		model: func(p, pT []float64) [][]float64 {
			length := [...]float64{1, 0.7, 0.35}
			return curves(3, pT, func(g int, pT float64) float64 {
				lost := 0.5 * p[0] * math.Pow(length[g], p[2]) * math.Pow(pT, p[1]-1)
				return p[5] * (1 + p[4]*math.Exp(-pT/8)) * math.Pow(1+lost, -p[3])
			})
		},
		noise: func(y float64, src *rand.Rand) (value, sd float64) {
			sd = 0.03 * y
			return y + sd/math.Sqrt(3)*distuv.StudentsT{Sigma: 1, Nu: 3, Src: src}.Rand(), sd
		},
		experiment: gaussian{relative: 0.02},
	},
	{
		// Photons cross a sphere of 20 shells along chords, in a Monte
		// Carlo code that declares its counting errors.
		name: "radiography", sound: true, runs: 200, declared: true,
		parameters: func() (shells design.Space) {
			for j := range 20 {
				shells = append(shells, linear(fmt.Sprintf("density_%02d", j), 0.5, 1.5))
			}
			return shells
		}(),
		groups: []string{"transmission"}, x: grid(0, 0.95, 20),
		model: func(density, offset []float64) [][]float64 {
			return curves(1, offset, func(_ int, b float64) float64 {
				var depth, inner float64
				for j, rho := range density {
					radius := float64(j+1) / float64(len(density))
					outer := math.Sqrt(max(0, radius*radius-b*b))
					depth, inner = depth+2*rho*(outer-inner), outer
				}
				return math.Exp(-depth)
			})
		},
		noise: func(y float64, src *rand.Rand) (value, sd float64) {
			const photons = 20_000
			value = distuv.Poisson{Lambda: photons * y, Src: src}.Rand() / photons
			return value, math.Sqrt(value / photons)
		},
		experiment: gaussian{relative: 0.015},
	},
	{
		// A source drives a subcritical slab. The flux grows without bound towards the
		// critical corner, about an eighth of the box, where the solver fails.
		name: "subcritical", runs: 60,
		parameters: design.Space{linear("k_infinity", 0.8, 1.2), linear("migration", 8, 20), linear("source", 0.5, 2), linear("spread", 5, 15)},
		groups:     []string{"flux"}, x: grid(0, 44, 12),
		model: func(p, x []float64) [][]float64 {
			const thickness = 100
			// The modes cos(Bx) each have the multiplication k∞/(1 + M²B²).
			var buckling, amplitude [4]float64
			for n := range buckling {
				b := float64(2*n+1) * math.Pi / thickness
				loss := 1 + p[1]*p[1]*b*b
				if p[0]/loss > 0.98 {
					return nil
				}
				buckling[n], amplitude[n] = b, p[2]*math.Exp(-b*b*p[3]*p[3]/2)/(loss-p[0])
			}
			return curves(1, x, func(_ int, x float64) (flux float64) {
				for n, b := range buckling {
					flux += amplitude[n] * math.Cos(b*x)
				}
				return flux
			})
		},
		experiment: gaussian{relative: 0.02},
	},
	{
		// The reaction A → B → C, with only the corners of the box run: two levels of each parameter.
		name: "factorial", runs: 32, design: factorial,
		parameters: design.Space{
			linear("first_rate", 0.4, 1.2), linear("second_rate", 0.1, 0.3), linear("initial", 0.8, 1.2), linear("branching", 0.6, 1), linear("baseline", 0, 0.1),
		},
		groups: []string{"a", "b"}, x: grid(0.5, 8, 8),
		model: func(p, t []float64) [][]float64 {
			return curves(2, t, func(g int, t float64) float64 {
				a := p[2] * math.Exp(-p[0]*t)
				b := p[3] * p[0] / (p[0] - p[1]) * (p[2]*math.Exp(-p[1]*t) - a)
				return p[4] + [...]float64{a, b}[g]
			})
		},
		experiment: gaussian{absolute: 0.01},
	},
	{
		// A galaxy's rotation curve, scanned one parameter at a time.
		name: "one-at-a-time", runs: 44, design: oneAtATime,
		parameters: design.Space{linear("disc_mass", 2, 8), linear("disc_radius", 1.5, 4), linear("halo_speed", 120, 240), linear("halo_core", 3, 10)},
		groups:     []string{"speed"}, x: grid(1, 25, 10),
		model: func(p, r []float64) [][]float64 {
			const gravity = 43_000 // in kpc (km/s)² for 10¹⁰ solar masses
			return curves(1, r, func(_ int, r float64) float64 {
				disc := gravity * p[0] * r * r / math.Pow(r*r+p[1]*p[1], 1.5)
				return math.Sqrt(disc + p[2]*p[2]*(1-p[3]/r*math.Atan(r/p[3])))
			})
		},
		experiment: gaussian{absolute: 3},
	},
	{
		// A driven oscillator's response, with runs over 60% of each range: a fifth of the box.
		name: "part-of-box", runs: 45, design: partOfBox(0.6),
		parameters: design.Space{linear("frequency", 0.8, 1.6), linear("damping", 0.15, 0.6), linear("force", 0.5, 2)},
		groups:     []string{"amplitude"}, x: grid(0.2, 2.4, 10),
		model: func(p, omega []float64) [][]float64 {
			return curves(1, omega, func(_ int, w float64) float64 { return p[2] / math.Hypot(p[0]*p[0]-w*w, 2*p[1]*w) })
		},
		experiment: gaussian{relative: 0.03},
	},
}
