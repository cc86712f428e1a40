package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
)

var syntheticLabels = []string{
	"N", "$p$", `\sigma_k`, "w [fm]", "d_min^3 [fm^3]", `$\tau_{\rm R}$ [fm/$c$]`, "α", "", "", "", `(\eta/s)_kink`,
	`(ζ/s)_{max}`, `\langle p_T\rangle`, `$\hat{q}/T^3$`, `\lambda_\zeta`, `b_\pi`, "T_sw [GeV]",
}

// syntheticPosterior has correlated, bounded, logarithmic, narrow and two-peaked parameters.
func syntheticPosterior(d, draws int, seed uint64) Posterior {
	src := rand.New(rand.NewPCG(seed, 1))
	p := Posterior{Name: fmt.Sprint("model_", seed), Draws: mat.NewDense(draws, d, nil), Chains: 4, Walkers: 2}
	ranges := [][2]float64{{10, 20}, {-0.7, 0.7}, {0.01, 10}, {0.5, 1.5}, {0, 4.913}, {0, 3e-5}, {-0.3, 0.3}, {0.13, 0.165}}
	shared := generate(draws, func(int) float64 { return src.NormFloat64() })
	for j := range d {
		low, high, log := ranges[j%8][0], ranges[j%8][1], j%8 == 2
		for i := range draws {
			u := -1.0
			for u < 0 || u > 1 {
				z := src.NormFloat64()
				u = []float64{
					0.45 + 0.02*float64(seed) + 0.03*(shared[i]+0.3*z), 0.5 + 0.08*shared[i] + 0.08*z, 0.3 + 0.03*shared[i]*shared[i] + 0.12*z,
					0.05 * float64(seed) * z * 5, 0.3 + 0.4*float64(src.IntN(2)) + 0.07*z, src.Float64(), 0.9 + 0.3*z,
				}[j%7]
			}
			if p.Draws.Set(i, j, low+u*(high-low)); log {
				p.Draws.Set(i, j, low*math.Pow(high/low, u))
			}
		}
		sorted := slices.Sorted(slices.Values(mat.Col(nil, j, p.Draws)))
		q := Quantity{Name: fmt.Sprint("eta_over_s_high_T_slope_", j), Label: syntheticLabels[j%17], ESS: 1200, Rhat: 1.002}
		q.Mean, q.SD = stat.MeanStdDev(sorted, nil)
		q.Q05, q.Median, q.Q95 = sorted[draws/20], sorted[draws/2], sorted[draws-1-draws/20]
		p.Parameters = append(p.Parameters, Parameter{Quantity: q, Low: low, High: high, Log: log, PriorText: fmt.Sprintf("uniform, %g to %g", low, high), Prior: func(v float64) float64 {
			if log {
				return 1 / (v * math.Log(high/low))
			}
			return 1 / (high - low)
		}})
	}
	return p
}

func syntheticSystem(parameters []Parameter, m, perGroup, runs int) System {
	src := rand.New(rand.NewPCG(7, 7))
	d := &Data{}
	widen := func(b Band, centre, by float64) Band {
		return Band{append(b.Q05, centre*(1-by)), append(b.Median, centre), append(b.Q95, centre*(1+by))}
	}
	for i := range m {
		g, x := i/perGroup, float64(i%perGroup)*10+5
		mean := math.Pow(10, float64(3-g%6)) * math.Exp(-x/float64(perGroup*(2+5*(g%3))))
		pull := 1.2 * src.NormFloat64()
		d.Observables, d.Groups, d.X = append(d.Observables, fmt.Sprintf("dN_dy_%d[%d]", g, i%perGroup)), append(d.Groups, fmt.Sprint("dN_dy_", g)), append(d.X, x)
		d.Values, d.Sigma, d.Pulls = append(d.Values, mean*(1+0.05*pull)), append(d.Sigma, 0.05*mean), append(d.Pulls, pull)
		d.Prior, d.Posterior = widen(d.Prior, mean, 0.5), widen(d.Posterior, mean, 0.06)
	}
	const heldOut = 93
	e := &Emulator{
		Facts: []Fact{{"Validation", "93 held-out runs"}, {"Components", "5"}}, Observables: d.Observables, Explained: []float64{0.6, 0.2, 0.1, 0.05, 0.02},
		Truth: randomMatrix(heldOut, m, src.NormFloat64), SD: randomMatrix(heldOut, m, func() float64 { return 0.2 }), Mean: randomMatrix(heldOut, m, func() float64 { return 0.2 * src.NormFloat64() }),
		NRMSE: generate(m, func(int) float64 { return 0.2 + 0.1*src.Float64() }), Coverage90: generate(m, func(int) float64 { return 0.85 + 0.1*src.Float64() }),
	}
	e.Mean.Add(e.Mean, e.Truth)
	design := &Design{Parameters: parameters, Points: randomMatrix(runs, len(parameters), src.Float64), Failed: []int{3, 11}, Wild: []int{5}}
	design.Points.Apply(func(_, j int, u float64) float64 { return parameters[j].Low + u*(parameters[j].High-parameters[j].Low) }, design.Points)
	return System{Data: d, Emulator: e, Design: design}
}

func randomMatrix(rows, columns int, draw func() float64) *mat.Dense {
	return mat.NewDense(rows, columns, generate(rows*columns, func(int) float64 { return draw() }))
}

// synthetic is what a plain run reports.
func synthetic(d, m, runs int) *Report {
	posterior := syntheticPosterior(d, 8000, 1)
	x := counting(1, 30)
	line := func(slope float64) []float64 {
		return lists.Map(x, func(t float64) float64 { return 0.1 + slope*math.Abs(t-10) })
	}
	return &Report{
		Title: "Synthetic results", Verdict: "warn",
		Findings: []Finding{
			{Level: "note", Message: "2 runs failed and were left out."},
			{Level: "warn", Message: "The posterior of w piles up at the low end of its range.", Advice: "Widen the range and add a wave of runs."},
		},
		Headline:   []Fact{{"Parameters", fmt.Sprint(d)}, {"Observables", fmt.Sprint(m)}},
		Posteriors: []Posterior{posterior},
		Derived:    []Quantity{{Name: "ratio", Mean: 2.1e6, SD: 1e5, Median: 2.1e6, Q05: 1.9e6, Q95: 2.25e6}},
		Curves:     []Curve{{Name: "eta_s", Label: `\eta/s`, Over: "T [GeV]", X: x, Prior: Band{line(0), line(0.01), line(0.02)}, Posterior: Band{line(0.004), line(0.007), line(0.011)}}},
		Systems:    []System{syntheticSystem(posterior.Parameters, m, 8, runs)},
		Sampling:   []Fact{{"Method", "hmc"}},
		Provenance: []Fact{{"Seed", "1"}}, Checksums: []Fact{{"posterior.arrow", "00ff"}}, Workflow: "seed: 1\n",
	}
}

// withAnalyses adds closure, sensitivity and waves.
func withAnalyses(r *Report) *Report {
	src := rand.New(rand.NewPCG(3, 3))
	parameters, data := r.Posteriors[0].Parameters, r.Systems[0].Data
	names := lists.Map(parameters, func(p Parameter) string { return p.Name })
	small := func() float64 { return math.Pow(src.Float64(), 6) }
	groups := lists.Map(data.groups(), func(g group) string { return g.name })
	r.Closure = []Closure{{Scores: Table{Caption: "100 calibrations"}, Parameters: names, Ranks: randomMatrix(100, len(names), src.Float64)}}
	r.Sensitivity = &Sensitivity{
		Parameters: names, Observables: data.Observables, Groups: groups, Information: generate(len(names), func(int) float64 { return 2 * src.Float64() }),
		First: randomMatrix(len(data.Values), len(names), small), Total: randomMatrix(len(data.Values), len(names), small), GroupInformation: randomMatrix(len(groups), len(names), small),
	}
	for w := range 4 {
		r.Waves = append(r.Waves, Wave{Runs: 40 + 20*w, EmulatorShare: 0.6 / float64(1+w*w), Shift: 1 / float64(1+w*w), Parameters: lists.Map(parameters, func(p Parameter) Quantity {
			p.Q05, p.Q95 = p.Q05-p.SD/float64(1+w), p.Q95+p.SD/float64(1+w)
			return p.Quantity
		})})
	}
	r.Systems[0].Design.Waves = []int{12, r.Systems[0].Design.Points.RawMatrix().Rows - 12}
	return r
}
