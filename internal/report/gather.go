package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/internal/version"
	"github.com/emucal/emucal/pipeline/results"
)

// Of gathers what the page and the figures show, from as many stages as have
// run. It holds no time and no path, and never starts a simulator.
func Of(r *results.Folder) (*Report, error) {
	summary, err := r.Summary()
	if err != nil {
		return nil, err
	}
	contents := &Report{
		Title: r.Workflow.Title, Verdict: string(summary.Verdict),
		Findings: reportFindings(summary.Findings),
		Derived:  lists.Map(summary.Derived, func(q calibrate.Quantity) Quantity { return reportQuantity(q.Summary) }),
		Curves: lists.Map(summary.Curves, func(c calibrate.Curve) Curve {
			return Curve{
				Name: c.Name, Label: c.Label, Over: label.Literal(c.Variable),
				X: c.X, Prior: reportBand(c.Prior), Posterior: reportBand(c.Posterior),
			}
		}),
		Provenance: []Fact{fact("Version of emucal", "%s", cmp.Or(version.String(), "unknown")), fact("Seed", "%d", r.Workflow.Seed)},
		Waves:      reportWaves(summary),
		Checksums:  lists.Map(r.Checksums(), func(c results.Checksum) Fact { return Fact{c.Name, c.SHA256} }),
		Workflow:   string(r.Workflow.Text()),
	}
	if summary.Sampler != nil {
		posterior, err := reportPosterior(r, summary)
		if err != nil {
			return nil, err
		}
		contents.Posteriors, contents.Sampling = []Posterior{posterior}, samplingFacts(summary.Sampler)
	}
	for i, s := range r.Workflow.AllSystems() {
		system, err := reportSystem(r, s, summary.Systems[i])
		if err != nil {
			return nil, err
		}
		contents.Systems = append(contents.Systems, system)
	}
	contents.Headline = headline(summary, contents.Systems)
	analyses, err := r.Analyses()
	contents.addAnalyses(analyses)
	return contents, err
}

func fact(name, format string, args ...any) Fact {
	return Fact{Name: name, Value: fmt.Sprintf(format, args...)}
}

func headline(summary *results.Summary, systems []System) []Fact {
	var observables, runs int
	for i, s := range systems {
		if s.Data != nil {
			observables += len(s.Data.Observables)
		}
		if e := summary.Systems[i].Emulator; e != nil {
			runs += e.Runs
		}
	}
	facts := []Fact{fact("Parameters", "%d", len(summary.Parameters)), fact("Measurements", "%d", observables)}
	if e := summary.Emulator; e != nil {
		facts = append(facts, fact("Simulator runs used", "%d", runs), fact("Emulator error (NRMSE)", "%.2g", e.NRMSE))
	}
	if len(summary.Parameters) > 0 {
		ess, rhat := summary.Parameters[0].ESS, 0.0
		for _, p := range summary.Parameters {
			ess, rhat = min(ess, p.ESS), max(rhat, p.Rhat)
		}
		facts = append(facts, fact("Smallest ESS", "%.0f", ess), fact("Largest R-hat", "%.3f", rhat))
	}
	if e := summary.LogEvidence; e != nil {
		facts = append(facts, fact("Log evidence", "%.2f ± %.2f", e.Value, e.Error))
	}
	return facts
}

func samplingFacts(r *sampler.Result) []Fact {
	facts := []Fact{
		fact("Method", "%s", r.Method), fact("Chains", "%d", r.Chains), fact("Walkers in each", "%d", r.Walkers),
		fact("Burn-in", "%d", r.BurnIn), fact("Thinning", "%d", r.Thin), fact("Divergences", "%d", r.Divergences),
	}
	if r.Acceptance > 0 {
		facts = append(facts, fact("Acceptance", "%.2f", r.Acceptance))
	}
	if r.ParetoK != nil {
		facts = append(facts, fact("Pareto k", "%.2f", *r.ParetoK))
	}
	return append(facts, fact("Why it stopped", "%s", r.Stop))
}

func reportQuantity(s calibrate.Summary) Quantity {
	return Quantity{
		Name: s.Name, Label: s.Label, Mean: s.Mean, SD: s.SD, Median: s.Median, Q05: s.Q05, Q95: s.Q95, ESS: s.ESS, Rhat: s.Rhat,
	}
}

func reportBand(bands []calibrate.Band) Band {
	return Band{
		Q05:    lists.Map(bands, func(b calibrate.Band) float64 { return b.Q05 }),
		Median: lists.Map(bands, func(b calibrate.Band) float64 { return b.Median }),
		Q95:    lists.Map(bands, func(b calibrate.Band) float64 { return b.Q95 }),
	}
}

func reportFindings(findings []calibrate.Finding) []Finding {
	return lists.Map(findings, func(f calibrate.Finding) Finding {
		return Finding{Level: string(f.Level), Message: f.Message, Advice: f.Advice}
	})
}

// reportWaves follows the parameters that were free in every wave.
func reportWaves(summary *results.Summary) []Wave {
	waves := lists.Map(summary.Waves, func(w results.Wave) Wave {
		shown := Wave{Runs: w.Runs, EmulatorShare: w.EmulatorShare}
		if w.Shift != nil {
			shown.Shift = *w.Shift
		}
		return shown
	})
	for _, p := range summary.Parameters {
		places := lists.Map(summary.Waves, func(w results.Wave) int {
			return slices.IndexFunc(w.Parameters, func(q calibrate.Summary) bool { return q.Name == p.Name })
		})
		for i := 0; i < len(waves) && !slices.Contains(places, -1); i++ {
			q := summary.Waves[i].Parameters[places[i]]
			q.Label = p.Label
			waves[i].Parameters = append(waves[i].Parameters, reportQuantity(q))
		}
	}
	return waves
}
