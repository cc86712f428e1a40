package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

var syntheticLabels = []string{
	"N", "$p$", `\sigma_k`, "w [fm]", "d_min^3 [fm^3]", `$\tau_{\rm R}$ [fm/$c$]`, "α", "", "", "", `(\eta/s)_kink`,
	`(ζ/s)_{max}`, `\langle p_T\rangle`, `$\hat{q}/T^3$`, `\lambda_\zeta`, `b_\pi`, "T_sw [GeV]",
}

// syntheticPosterior has correlated, bounded, logarithmic, narrow and two-peaked parameters.
func syntheticPosterior(d, draws int, seed uint64) posterior {
	src := rand.New(rand.NewPCG(seed, 1))
	p := posterior{name: fmt.Sprint("model_", seed), Result: &sampler.Result{Method: "hmc", Draws: mat.NewDense(draws, d, nil), Chains: 4, Walkers: 2}}
	ranges := [][2]float64{{10, 20}, {-0.7, 0.7}, {0.01, 10}, {0.5, 1.5}, {0, 4.913}, {0, 3e-5}, {-0.3, 0.3}, {0.13, 0.165}}
	shared := lists.Generate(draws, func(int) float64 { return src.NormFloat64() })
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
		q := calibrate.Summary{Name: fmt.Sprint("eta_over_s_high_T_slope_", j), Label: syntheticLabels[j%17]}
		q.ESS, q.Rhat = 1200, 1.002
		q.Mean, q.SD = stat.MeanStdDev(sorted, nil)
		q.Q05, q.Median, q.Q95 = sorted[draws/20], sorted[draws/2], sorted[draws-1-draws/20]
		p.parameters = append(p.parameters, parameter{Summary: q, bounds: chart.Axis{Low: low, High: high, Log: log}, priorText: fmt.Sprintf("uniform, %g to %g", low, high), priorDensity: func(v float64) float64 {
			if log {
				return 1 / (v * math.Log(high/low))
			}
			return 1 / (high - low)
		}})
	}
	return p
}

func syntheticSystem(parameters []parameter, m, perGroup, runs int) system {
	const heldOut = 93
	src := rand.New(rand.NewPCG(7, 7))
	s := system{declared: &workflow.System{}, design: randomMatrix(runs, len(parameters), src.Float64)}
	s.Fit, s.Emulator = &calibrate.Fit{}, &calibrate.EmulatorSummary{Validation: "held-out", Tested: heldOut, Info: emulator.Info{
		Explained: []float64{0.6, 0.2}, Processes: []emulator.Component{{Index: 0}, {Index: 1}}, FailedRuns: []int{3, 11}, WildRuns: []int{5},
	}}
	v := &s.validation
	for i := range m {
		g, x := i/perGroup, float64(i%perGroup)*10+5
		mean := math.Pow(10, float64(3-g%6)) * math.Exp(-x/float64(perGroup*(2+5*(g%3))))
		band := func(by float64) calibrate.Band {
			return calibrate.Band{Q05: mean * (1 - by), Median: mean, Q95: mean * (1 + by)}
		}
		name, pull := fmt.Sprintf("dN_dy_%d[%d]", g, i%perGroup), 1.2*src.NormFloat64()
		s.Fit.Observables = append(s.Fit.Observables, observable{
			Name: name, Group: fmt.Sprint("dN_dy_", g), X: x, Value: mean * (1 + 0.05*pull), Sigma: 0.05 * mean, Pull: pull, Prior: band(0.5), Posterior: band(0.06),
		})
		v.Observables = append(v.Observables, emulator.ObservableScore{Name: name, NRMSE: 0.2 + 0.1*src.Float64(), Coverage90: 0.85 + 0.1*src.Float64()})
	}
	v.Truth, v.SD = randomMatrix(heldOut, m, src.NormFloat64), randomMatrix(heldOut, m, func() float64 { return 0.2 })
	v.Mean = randomMatrix(heldOut, m, func() float64 { return 0.2 * src.NormFloat64() })
	v.Mean.Add(v.Mean, v.Truth)
	s.declared.Parameters = lists.Map(parameters, func(p parameter) calibrate.Parameter {
		return calibrate.Parameter{Name: p.Name, Label: p.Label, Range: []float64{p.bounds.Low, p.bounds.High}}
	})
	s.design.Apply(func(_, j int, u float64) float64 { return parameters[j].bounds.FromUnit(u) }, s.design)
	return s
}

func randomMatrix(rows, columns int, draw func() float64) *mat.Dense {
	return mat.NewDense(rows, columns, lists.Generate(rows*columns, func(int) float64 { return draw() }))
}

// synthetic is what a plain run reports.
func synthetic(d, m, runs int) *Report {
	p, x := syntheticPosterior(d, 8000, 1), counting(1, 30)
	cone := func(low, middle, high float64) []calibrate.Band {
		return lists.Map(x, func(t float64) calibrate.Band {
			return calibrate.Band{Q05: 0.1 + low*math.Abs(t-10), Median: 0.1 + middle*math.Abs(t-10), Q95: 0.1 + high*math.Abs(t-10)}
		})
	}
	return &Report{
		Summary: results.Summary{
			Verdict: check.Warn, Sampler: p.Result,
			Findings: []calibrate.Finding{
				{Level: check.Note, Message: "2 runs failed and were left out."},
				{Level: check.Warn, Message: "The posterior of w piles up at the low end of its range.", Advice: "Widen the range and add a wave of runs."},
			},
			Parameters: lists.Map(p.parameters, func(p parameter) calibrate.Summary { return p.Summary }),
			Derived:    []calibrate.Quantity{{Summary: calibrate.Summary{Name: "ratio", Mean: 2.1e6, SD: 1e5, Median: 2.1e6, Q05: 1.9e6, Q95: 2.25e6}}},
			Curves:     []calibrate.Curve{{Name: "eta_s", Label: `\eta/s`, Variable: "T", X: x, Prior: cone(0, 0.01, 0.02), Posterior: cone(0.004, 0.007, 0.011)}},
		},
		posteriors: []posterior{p}, systems: []system{syntheticSystem(p.parameters, m, 8, runs)},
		title: "Synthetic results", workflow: "seed: 1\n", checksums: []results.Checksum{{Name: "posterior.arrow", SHA256: "00ff"}},
	}
}

// withAnalyses adds closure, sensitivity and waves.
func withAnalyses(r *Report) *Report {
	src := rand.New(rand.NewPCG(3, 3))
	s, names := r.systems[0], lists.Map(r.Parameters, func(p calibrate.Summary) string { return p.Name })
	small := func(int) float64 { return math.Pow(src.Float64(), 6) }
	r.Closure = &closure.Result{Suites: []closure.Suite{{Count: 100, Trials: &closure.Trials{Parameters: names, Ranks: randomMatrix(100, len(names), src.Float64)}}}}
	r.Sobol = &results.Sobol{Parameters: names, Indices: lists.Generate(len(s.Fit.Observables)*len(names), func(i int) sensitivity.Index {
		return sensitivity.Index{Observable: s.Fit.Observables[i/len(names)].Name, First: small(i), Total: small(i)}
	})}
	r.Constraints = &sensitivity.Constraints{Parameters: names, Information: lists.Generate(len(names), small), Groups: lists.Map(groupsOf(s.Fit), func(g group) sensitivity.Group {
		return sensitivity.Group{Name: g.name, Lost: lists.Generate(len(names), small)}
	})}
	for w := range 4 {
		r.Waves = append(r.Waves, results.Wave{Runs: 40 + 20*w, EmulatorShare: 0.6 / float64(1+w*w), Shift: new(1 / float64(1+w*w)), Parameters: r.Parameters})
	}
	s.declared.Design = &workflow.Design{Points: []int{12, s.design.RawMatrix().Rows - 12}}
	return r
}

// withoutX leaves the data in groups of the given size, with names alone.
func withoutX(r *Report, perGroup int) *Report {
	for i := range r.systems[0].Fit.Observables {
		o := &r.systems[0].Fit.Observables[i]
		o.Name, o.Group, o.X = fmt.Sprint("yield", i), fmt.Sprint("set", i/perGroup), math.NaN()
	}
	return r
}
