package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/report/label"
)

// report writes the page. It shows the workflow's text and every checksum, so it
// depends on all the other artifacts.
func (r *run) report() step {
	return step{
		name: "report", version: 1,
		key: func(k *key) {
			k.setting("the version of emucal", Version())
			for _, file := range r.checksums() {
				k.hash(file.Name, file.Value, nil)
			}
		},
		run: func(_ context.Context, out *output) error {
			contents, err := r.Report()
			if err != nil {
				return err
			}
			page, err := contents.HTML()
			if err != nil {
				return err
			}
			out.file(reportFile, func(file io.Writer) error { _, err := file.Write(page); return err })
			return nil
		},
	}
}

func (r *Results) checksums() (files []report.Fact) {
	for _, name := range r.folder.Artifacts() {
		if artifact, _ := r.folder.Artifact(name); name != reportFile && r.has(name) {
			files = append(files, report.Fact{Name: name, Value: artifact.SHA256})
		}
	}
	return files
}

// Report gathers what the page and the figures show, from as many stages as have
// run. It holds no time and no path, and never starts a simulator.
func (r *Results) Report() (*Report, error) {
	summary, err := r.Summary()
	if err != nil {
		return nil, err
	}
	contents := &report.Report{
		Title: r.Workflow.Title, Verdict: string(summary.Verdict),
		Findings: reportFindings(summary.Findings),
		Derived:  lists.Map(summary.Derived, func(q calibrate.Quantity) report.Quantity { return reportQuantity(q.Summary) }),
		Curves: lists.Map(summary.Curves, func(c calibrate.Curve) report.Curve {
			return report.Curve{
				Name: c.Name, Label: c.Label, Over: label.Literal(c.Variable),
				X: c.X, Prior: reportBand(c.Prior), Posterior: reportBand(c.Posterior),
			}
		}),
		Provenance: []report.Fact{fact("Version of emucal", "%s", cmp.Or(Version(), "unknown")), fact("Seed", "%d", r.Workflow.Seed)},
		Waves:      reportWaves(summary),
		Checksums:  r.checksums(),
		Workflow:   string(r.Workflow.Text()),
	}
	if summary.Sampler != nil {
		posterior, err := r.reportPosterior(summary)
		if err != nil {
			return nil, err
		}
		contents.Posteriors, contents.Sampling = []report.Posterior{posterior}, samplingFacts(summary.Sampler)
	}
	for i, s := range r.Systems {
		system, err := s.report(summary.Systems[i])
		if err != nil {
			return nil, err
		}
		contents.Systems = append(contents.Systems, system)
	}
	contents.Headline = headline(summary, contents.Systems)
	return contents, r.reportAnalyses(contents)
}

func fact(name, format string, args ...any) report.Fact {
	return report.Fact{Name: name, Value: fmt.Sprintf(format, args...)}
}

func headline(summary *Summary, systems []report.System) []report.Fact {
	var observables, runs int
	for i, s := range systems {
		if s.Data != nil {
			observables += len(s.Data.Observables)
		}
		if e := summary.Systems[i].Emulator; e != nil {
			runs += e.Runs
		}
	}
	facts := []report.Fact{fact("Parameters", "%d", len(summary.Parameters)), fact("Measurements", "%d", observables)}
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

func samplingFacts(r *sampler.Result) []report.Fact {
	facts := []report.Fact{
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

func reportQuantity(s calibrate.Summary) report.Quantity {
	return report.Quantity{
		Name: s.Name, Label: s.Label, Mean: s.Mean, SD: s.SD, Median: s.Median, Q05: s.Q05, Q95: s.Q95, ESS: s.ESS, Rhat: s.Rhat,
	}
}

func reportBand(bands []calibrate.Band) report.Band {
	return report.Band{
		Q05:    lists.Map(bands, func(b calibrate.Band) float64 { return b.Q05 }),
		Median: lists.Map(bands, func(b calibrate.Band) float64 { return b.Median }),
		Q95:    lists.Map(bands, func(b calibrate.Band) float64 { return b.Q95 }),
	}
}

func reportFindings(findings []calibrate.Finding) []report.Finding {
	return lists.Map(findings, func(f calibrate.Finding) report.Finding {
		return report.Finding{Level: string(f.Level), Message: f.Message, Advice: f.Advice}
	})
}
