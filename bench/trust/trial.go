package trust

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// A trial is a problem with one truth, and the data measured there. The seed decides both,
// and also the design, the runs' noise and the workflow's own random numbers.
type trial struct {
	*problem
	seed uint64
	// truth is in the unit cube.
	truth []float64
	data  measurement
	// predicts adds outputs to the runs that are not measured, and predicts them.
	predicts bool
}

// newTrial draws the truth from the prior, among the points where the simulator works.
func newTrial(p *problem, seed uint64) *trial {
	t := &trial{problem: p, seed: seed, truth: make([]float64, len(p.parameters))}
	var expected []float64
	for src := rng.New(seed, p.name+" truth"); expected == nil; expected = p.outputs(src)(t.truth) {
		for j := range t.truth {
			t.truth[j] = src.Float64()
		}
	}
	t.data = p.experiment.measure(expected, rng.New(seed, p.name+" data"))
	return t
}

// An outcome is what emucal made of a trial.
type outcome struct {
	*trial
	verdict calibrate.Level
	// findings are the warnings and failures, without the notes.
	findings []calibrate.Finding
	// posterior describes each parameter in the unit cube, so that a parameter with a log
	// scale is judged in its logarithm. It is nil if the run ended with an error.
	posterior     []calibrate.Summary
	emulatorShare float64
	// predicted is the share of the unmeasured outputs inside their 90% bands, if the trial predicts.
	predicted float64
	// widths are the posterior's sds over the exact ones, where those were computed.
	widths []float64
}

// run calibrates the trial in a folder, up to the given stage. An error of the pipeline is
// part of the outcome: a failure with the code "error".
func (t *trial) run(ctx context.Context, dir, until string) (outcome, error) {
	if err := t.write(dir); err != nil {
		return outcome{}, err
	}
	w, err := workflow.Load(dir)
	if err != nil {
		return outcome{}, err
	}
	results, err := pipeline.Run(ctx, w, pipeline.Options{Until: until})
	if err != nil {
		failure := calibrate.Finding{Level: calibrate.Fail, Code: "error", Message: err.Error()}
		return outcome{trial: t, verdict: calibrate.Fail, findings: []calibrate.Finding{failure}, emulatorShare: math.NaN()}, ctx.Err()
	}
	summary, errSummary := results.Summary()
	draws, errDraws := results.Draws()
	if err := errors.Join(errSummary, errDraws); err != nil {
		return outcome{}, err
	}
	var predicted float64
	if t.predicts && summary.Verdict == calibrate.Pass {
		if predicted, err = t.predictedCoverage(ctx, results); err != nil {
			return outcome{}, err
		}
	}
	n, _ := draws.Draws.Dims()
	return outcome{
		trial: t, verdict: summary.Verdict, predicted: predicted, emulatorShare: summary.Systems[0].Fit.EmulatorShare,
		findings:  slices.DeleteFunc(summary.Findings, func(f calibrate.Finding) bool { return f.Level == calibrate.Note }),
		posterior: describe(t.parameters.ToUnit(draws.Draws.Slice(0, n, 0, len(t.parameters)))), // nuisances come last
	}, nil
}

func describe(draws *mat.Dense) []calibrate.Summary {
	_, parameters := draws.Dims()
	summaries := make([]calibrate.Summary, parameters)
	for j := range summaries {
		summaries[j] = calibrate.Describe(mat.Col(nil, j, draws))
	}
	return summaries
}

func (o outcome) passes() bool { return o.verdict == calibrate.Pass }

// covered returns the share of the parameters whose central 90% interval holds the truth.
func (o outcome) covered() float64 {
	inside := 0.0
	for j, s := range o.posterior {
		if s.Q05 <= o.truth[j] && o.truth[j] <= s.Q95 {
			inside++
		}
	}
	return inside / float64(len(o.truth))
}

// worstPull returns the largest of the pulls (mean − truth)/sd, and its parameter.
func (o outcome) worstPull() (pull float64, parameter string) {
	for j, s := range o.posterior {
		if z := (s.Mean - o.truth[j]) / s.SD; math.Abs(z) > math.Abs(pull) {
			pull, parameter = z, o.parameters[j].Name
		}
	}
	return pull, parameter
}

func (o outcome) farOff() bool {
	pull, _ := o.worstPull()
	return math.Abs(pull) > farPull
}

// falseFindings lists, once each, the codes that a sound analysis should not have got.
// A truth near the edge of its range rightly gives prior-edge.
func (o outcome) falseFindings() (codes []string) {
	for _, f := range o.findings {
		if o.sound && f.Code != "prior-edge" && !slices.Contains(codes, f.Code) {
			codes = append(codes, f.Code)
		}
	}
	return codes
}
