package pipeline

import (
	"context"
	"maps"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
)

// checks is what the step calibrate/checks concludes from the draws.
type checks struct {
	Parameters []calibrate.Summary  `json:"parameters"`
	Ranges     [][]float64          `json:"ranges"` // of the parameters
	Sampler    *sampler.Result      `json:"sampler"`
	Fits       []calibrate.Fit      `json:"fits"` // without their observables, which are in predictive.arrow
	Derived    []calibrate.Quantity `json:"derived"`
	Curves     []calibrate.Curve    `json:"curves"`
	Findings   []calibrate.Finding  `json:"findings"`
}

// assess summarises and checks the posterior. It is a step of its own so that
// editing a derived quantity does not sample again.
func (r *run) assess() step {
	derived := maps.Clone(r.Workflow.Derived)
	for name, d := range derived {
		d.Label = ""
		derived[name] = d
	}
	return step{
		name: "calibrate/checks", version: 1,
		needs: append(r.posteriorNeeds(), posteriorFile),
		key: func(k *key) {
			r.keyPosterior(k)
			k.setting("derived", derived)
		},
		run: func(ctx context.Context, out *output) error {
			posterior, err := r.sharedPosterior(ctx)
			if err != nil {
				return err
			}
			draws, err := r.Draws()
			if err != nil {
				return err
			}
			assessment, err := posterior.Assess(draws.Result, rng.Seed(r.Workflow.Seed, "checks"))
			if err != nil {
				return err
			}
			derivation, err := posterior.Derive(derived, draws.Result, rng.Seed(r.Workflow.Seed, "derived"))
			if err != nil {
				return err
			}
			for i, s := range r.Systems {
				out.table(s.file(predictiveFile), predictiveTable(assessment.Fits[i].Observables))
				assessment.Fits[i].Observables = nil
			}
			if len(derivation.Quantities) > 0 {
				t := indexTable(draws.Result)
				for _, q := range derivation.Quantities {
					t.Add(q.Name, q.Draws)
				}
				out.table(derivedFile, t)
			}
			if len(derivation.Curves) > 0 {
				out.table(curvesFile, curvesTable(derivation.Curves))
			}
			out.json(checksFile, &checks{
				Parameters: posterior.Summarise(draws.Result), Sampler: draws.Result, Fits: assessment.Fits,
				Ranges:  lists.Map(posterior.Parameters(), func(p calibrate.Parameter) []float64 { return p.Range }),
				Derived: derivation.Quantities, Curves: derivation.Curves, Findings: append(assessment.Findings, derivation.Findings...),
			})
			return nil
		},
	}
}

func addBands(t *store.Table, prefix string, bands []calibrate.Band) {
	t.Add(prefix+"_q05", lists.Map(bands, func(b calibrate.Band) float64 { return b.Q05 }))
	t.Add(prefix+"_median", lists.Map(bands, func(b calibrate.Band) float64 { return b.Median }))
	t.Add(prefix+"_q95", lists.Map(bands, func(b calibrate.Band) float64 { return b.Q95 }))
}

func predictiveTable(fits []calibrate.ObservableFit) store.Table {
	type fit = calibrate.ObservableFit
	var t store.Table
	t.Add("observable", lists.Map(fits, func(f fit) string { return f.Name }))
	t.Add("group", lists.Map(fits, func(f fit) string { return f.Group }))
	t.Add("x", lists.Map(fits, func(f fit) float64 { return f.X }))
	t.Add("value", lists.Map(fits, func(f fit) float64 { return f.Value }))
	t.Add("sigma", lists.Map(fits, func(f fit) float64 { return f.Sigma }))
	addBands(&t, "prior", lists.Map(fits, func(f fit) calibrate.Band { return f.Prior }))
	addBands(&t, "posterior", lists.Map(fits, func(f fit) calibrate.Band { return f.Posterior }))
	t.Add("pull", lists.Map(fits, func(f fit) float64 { return f.Pull }))
	t.Add("emulator_share", lists.Map(fits, func(f fit) float64 { return f.EmulatorShare }))
	return t
}

// Predictive compares each measurement with the prior's and the posterior's predictions.
func (s *System) Predictive() ([]calibrate.ObservableFit, error) {
	t, err := s.results.readTable(s.file(predictiveFile))
	names, groups := store.Values[string](t, "observable"), store.Values[string](t, "group")
	fits := make([]calibrate.ObservableFit, len(names))
	for i, name := range names {
		at := func(column string) float64 { return store.Values[float64](t, column)[i] }
		band := func(prefix string) calibrate.Band {
			return calibrate.Band{Q05: at(prefix + "_q05"), Median: at(prefix + "_median"), Q95: at(prefix + "_q95")}
		}
		fits[i] = calibrate.ObservableFit{
			Name: name, Group: groups[i], X: at("x"), Value: at("value"), Sigma: at("sigma"),
			Prior: band("prior"), Posterior: band("posterior"), Pull: at("pull"), EmulatorShare: at("emulator_share"),
		}
	}
	return fits, err
}

func curvesTable(curves []calibrate.Curve) store.Table {
	var (
		names, variables []string
		x                []float64
		prior, posterior []calibrate.Band
	)
	for _, c := range curves {
		for range c.X {
			names, variables = append(names, c.Name), append(variables, c.Variable)
		}
		x, prior, posterior = append(x, c.X...), append(prior, c.Prior...), append(posterior, c.Posterior...)
	}
	var t store.Table
	t.Add("curve", names)
	t.Add("variable", variables)
	t.Add("x", x)
	addBands(&t, "prior", prior)
	addBands(&t, "posterior", posterior)
	return t
}
