package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
)

// Closure calibrates on up to the given number of each system's held-out runs, and
// on as many draws from the prior. The result joins the verdict and the report,
// unless the emulator's error is left out on purpose. Of o it uses Log and Progress.
func (r *Results) Closure(ctx context.Context, trials int, withoutEmulatorError bool, o Options) (*closure.Result, error) {
	if withoutEmulatorError && !slices.ContainsFunc(r.Systems, func(s *System) bool { return !s.Emulator.None }) {
		return nil, fault.At(r.Dir(), 0, "there is no emulator whose error could be left out")
	}
	var suites []closure.Suite
	run := func(name string, p *calibrate.Posterior, truths *mat.Dense, outcomes []calibrate.Outcome, uneven []string) (err error) {
		options := closure.Options{Sampler: r.Workflow.Sampler, WithoutEmulatorError: withoutEmulatorError, Seed: rng.Seed(r.Workflow.Seed, "closure on "+name)}
		if o.Progress != nil {
			options.Progress = func(done, total int) { o.Progress(Progress{Step: "closure", Done: done, Total: total, Note: name}) }
			defer o.Progress(Progress{Step: "closure", Ended: true})
		}
		t := &closure.Trials{}
		if truths != nil {
			if t, err = closure.Run(ctx, p, truths, outcomes, options); err != nil {
				return err
			}
		}
		t.Name, suites = name, append(suites, closure.Suite{Trials: t, Uneven: uneven})
		return nil
	}
	err := r.withPosterior(ctx, func(p *calibrate.Posterior) error {
		for _, s := range r.Systems {
			held, err := s.heldOutTrials(ctx, trials)
			if err == nil && held != nil {
				err = run(strings.TrimSuffix("held-out runs of "+s.Name, " of "), held.posterior, held.truths, held.outcomes, held.uneven)
			}
			if err != nil {
				return err
			}
		}
		return run("draws from the prior", p, p.Sample(trials, rng.Seed(r.Workflow.Seed, "closure")), nil, nil)
	})
	if err != nil {
		return nil, err
	}
	result := closure.Judge(suites...)
	for _, s := range r.Systems {
		if !s.Emulator.None && !r.has(s.file(heldOut+runsFile)) {
			result.Findings = append(result.Findings, calibrate.Finding{
				Level: calibrate.Note, Code: "closure", Advice: "Add `design.validation` or `validation:`.",
				Message: strings.TrimPrefix(s.Name+": Without held-out runs, closure tests the computation but not the emulator.", ": "),
			})
		}
	}
	if !withoutEmulatorError {
		r.keep(ctx, o, closureFile, closureTable(result), result)
	}
	return result, nil
}

// heldOutTrials are a system's held-out runs, with its posterior under the prior that they follow.
type heldOutTrials struct {
	posterior *calibrate.Posterior
	truths    *mat.Dense // nil if no run lies inside that prior
	outcomes  []calibrate.Outcome
	uneven    []string
}

// heldOutTrials returns nil for a system without held-out runs.
func (s *System) heldOutTrials(ctx context.Context, most int) (*heldOutTrials, error) {
	runs, err := s.HeldOutRuns()
	if runs == nil || err != nil {
		return nil, err
	}
	model, err := s.Model()
	if err != nil {
		return nil, err
	}
	term, _, err := s.term(ctx)
	if err != nil {
		return nil, err
	}
	var (
		h     heldOutTrials
		joint calibrate.Joint
		flat  []calibrate.Parameter
	)
	if len(s.Rename)+len(s.Without) == 0 { // else the constraints may name other parameters
		joint.Constraints = s.results.Workflow.Constraints
	}
	flat, h.uneven = closure.DesignPrior(s.Parameters, runs.X)
	prior, err := calibrate.NewPrior(flat, joint)
	if err != nil {
		return nil, err
	}
	if h.posterior, err = calibrate.NewPosterior(prior, term); err != nil {
		return nil, err
	}
	n, _ := runs.X.Dims()
	points, logPrior := h.posterior.Sample(n, rng.Seed(s.results.Workflow.Seed, "nuisances")), make([]float64, n)
	points.Copy(runs.X) // the nuisances keep their draws
	h.posterior.LogPrior(logPrior, h.posterior.Working(points))
	var truths []float64
	outcomes := outcomesOf(model, *runs, term.Data().Observables())
	for i, outcome := range outcomes {
		if outcome.Values != nil && logPrior[i] > math.Inf(-1) && len(h.outcomes) < most {
			truths, h.outcomes = append(truths, points.RawRowView(i)...), append(h.outcomes, outcome)
		}
	}
	if truths != nil {
		h.truths = mat.NewDense(len(h.outcomes), len(truths)/len(h.outcomes), truths)
	}
	return &h, nil
}

// outcomesOf returns each run's observables, or none if it failed. Its noise is what
// validation adds to the emulator's error: nothing if the emulator took it for scatter.
func outcomesOf(model *emulator.Model, runs emulator.Runs, observables []string) []calibrate.Outcome {
	v, own, column := model.HeldOut(runs), model.Predict(runs.X).SD, columnsByName(runs.Observables)
	outcomes := make([]calibrate.Outcome, own.RawMatrix().Rows)
	for k, i := range v.Runs {
		for _, name := range observables {
			j, o := column[name], &outcomes[i]
			noise := math.Sqrt(max(0, v.SD.At(k, j)*v.SD.At(k, j)-own.At(i, j)*own.At(i, j)))
			o.Values, o.Errors = append(o.Values, v.Truth.At(k, j)), append(o.Errors, noise)
		}
	}
	return outcomes
}

func columnsByName(names []string) map[string]int {
	columns := make(map[string]int, len(names))
	for j, name := range names {
		columns[name] = j
	}
	return columns
}

// closureTable has a row for each trial and parameter.
func closureTable(result *closure.Result) store.Table {
	var (
		suites, parameters []string
		trials             []int64
		truths, ranks      []float64
	)
	for _, s := range result.Suites {
		for i := range s.Count {
			for j, name := range s.Parameters {
				suites, trials, parameters = append(suites, s.Name), append(trials, int64(i)), append(parameters, name)
				truths, ranks = append(truths, s.Truths.At(i, j)), append(ranks, s.Ranks.At(i, j))
			}
		}
	}
	return store.Table{Columns: []store.Column{
		{Name: "suite", Values: suites}, {Name: "trial", Values: trials}, {Name: "parameter", Values: parameters},
		{Name: "truth", Values: truths}, {Name: "rank", Values: ranks},
	}}
}

// ClosureScores returns the scores of one suite of a closure test, as text.
func ClosureScores(suite closure.Suite) report.Table {
	return report.Table{
		Caption: fmt.Sprintf("%d calibrations on %s", suite.Count, suite.Name),
		Header:  []string{"parameter", "in 50%", "in 90%", "bias", "scatter", "p"},
		Rows: lists.Map(suite.Scores, func(s closure.Score) []string {
			figures := lists.Map([]float64{s.Coverage50, s.Coverage90, s.Bias, s.Scatter}, func(v float64) string { return fmt.Sprintf("%.2f", v) })
			return slices.Concat([]string{s.Name}, figures, []string{fmt.Sprintf("%.2g", s.P)})
		}),
	}
}

func (r *Results) reportClosure(contents *report.Report) error {
	var result closure.Result
	t, err := r.recall(closureFile, &result)
	ranks := store.Values[float64](t, "rank")
	for _, s := range result.Suites {
		size := s.Count * len(s.Scores)
		contents.Closure = append(contents.Closure, report.Closure{
			Scores:     ClosureScores(s),
			Parameters: lists.Map(s.Scores, func(s closure.Score) string { return s.Name }),
			Ranks:      mat.NewDense(s.Count, len(s.Scores), ranks[:size]),
		})
		ranks = ranks[size:]
	}
	return err
}
