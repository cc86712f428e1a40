package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/simulator/campaign"
)

// Confirmation compares the simulator with its emulator, at draws from the posterior.
type Confirmation struct {
	Verdict calibrate.Level `json:"verdict"`
	// Runs counts the runs that were compared, and Failed the others.
	Runs   int `json:"runs"`
	Failed int `json:"failed"`
	Disagreement
	Coverage90  float64                  `json:"coverage90"`
	Observables []ObservableDisagreement `json:"observables"`
}

// Disagreement is the root mean square of the simulator less the emulator, in two units.
type Disagreement struct {
	// Pull is in the emulator's standard deviations, with any declared run noise. It should be about 1.
	Pull float64 `json:"rms_pull"`
	// Error is in the measurements' standard deviations.
	Error float64 `json:"rms_error"`
}

// ObservableDisagreement is one observable's part of a [Confirmation].
type ObservableDisagreement struct {
	Name string `json:"name"`
	Disagreement
}

// verdict condemns errors only if they are both unforeseen and large enough to move the posterior.
func (d Disagreement) verdict() calibrate.Level {
	switch {
	case d.Pull > 4 && d.Error > 1:
		return calibrate.Fail
	case d.Pull > 2 && d.Error > 0.3:
		return calibrate.Warn
	}
	return calibrate.Pass
}

// Confirm runs the simulator at n draws from the posterior, and compares it with
// the emulator. The runs are kept like any others, and train nothing. Of the
// options, it uses Jobs, RetryFailed, Log and Progress.
func (s *System) Confirm(ctx context.Context, n int, o Options) (_ *Confirmation, err error) {
	if s.Simulator == nil {
		return nil, fault.At(s.results.Dir(), 0, "the workflow has no simulator to run").
			WithFix("Run yours at some rows of `emucal export`, and give those runs as `validation:`.")
	}
	if err := checkCount(n); err != nil {
		return nil, err
	}
	unlock, err := store.Lock(s.results.Dir())
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, unlock()) }()

	var points *mat.Dense
	if err := s.withAnalysis(ctx, func(a adaptive.Analysis) error { points = s.simulatorPoints(a.Typical(n)); return nil }); err != nil {
		return nil, err
	}
	r := newRun(s.results.Workflow, s.results.folder, o)
	c, err := r.campaign(s)
	if err != nil {
		return nil, err
	}
	// A campaign of its own leaves the design's plan alone. Runs at an earlier posterior are no loss.
	c.Name, c.Rerun = s.step("confirm"), true
	c.Progress = func(done, total int) { r.options.Progress(Progress{Step: "confirm", Done: done, Total: total}) }
	results, err := c.Run(ctx, points, s.seeds("confirm_", n))
	r.options.Progress(Progress{Step: "confirm", Ended: true})
	if err != nil {
		return nil, s.Locate(err)
	}
	data, err := s.ErrorModel()
	if err != nil {
		return nil, err
	}
	v := s.model.HeldOut(s.campaignRuns(points, results, s.model.Basis().Observables))
	if len(v.Runs) == 0 {
		return nil, errors.New("no run at the posterior gave every observable")
	}
	return newConfirmation(v, data, n), nil
}

func newConfirmation(v emulator.Validation, data *calibrate.Data, planned int) *Confirmation {
	c := &Confirmation{Verdict: calibrate.Pass, Runs: len(v.Runs), Failed: planned - len(v.Runs), Coverage90: v.Coverage90}
	sigma := map[string]float64{}
	for i, sd := range data.Sigma() {
		sigma[data.Observables()[i]] = sd
	}
	perRun, perObservable := math.Sqrt(float64(c.Runs)), math.Sqrt(float64(len(v.Observables)))
	for j, score := range v.Observables {
		d := Disagreement{Pull: math.Hypot(score.ResidualMean, score.ResidualSD)}
		for i := range v.Runs {
			d.Error = math.Hypot(d.Error, (v.Truth.At(i, j)-v.Mean.At(i, j))/sigma[score.Name]/perRun)
		}
		c.Pull, c.Error = math.Hypot(c.Pull, d.Pull/perObservable), math.Hypot(c.Error, d.Error/perObservable)
		c.Observables = append(c.Observables, ObservableDisagreement{score.Name, d})
		if d.verdict() == calibrate.Fail { // one among many would vanish in the mean
			c.Verdict = calibrate.Warn
		}
	}
	if overall := c.verdict(); overall != calibrate.Pass {
		c.Verdict = overall
	} else if c.Failed > 0 { // the posterior lies where the simulator does not work
		c.Verdict = calibrate.Warn
	}
	slices.SortStableFunc(c.Observables, func(a, b ObservableDisagreement) int { return cmp.Compare(b.Pull, a.Pull) })
	makeFinite(c)
	return c
}

// campaignRuns pairs a design with the first rows of a campaign's results.
func (s *System) campaignRuns(points *mat.Dense, results *campaign.Results, observables []string) emulator.Runs {
	n, _ := points.Dims()
	chosen := func(m *mat.Dense) *mat.Dense { return columnsOf(rowsOf(m, 0, n), results.Observables, observables) }
	return emulator.Runs{
		Space: s.Space(), Observables: observables,
		X: columnsOf(points, s.Names(), s.Space().Names()), Y: chosen(results.Values), Errors: chosen(results.Errors),
	}
}

// columnsOf returns the wanted columns of m, which may be nil. One that it lacks is NaN.
func columnsOf(m *mat.Dense, names, wanted []string) *mat.Dense {
	if m == nil {
		return nil
	}
	places := make(map[string]int, len(names))
	for j, name := range names {
		places[name] = j
	}
	chosen := mat.NewDense(m.RawMatrix().Rows, len(wanted), nil)
	chosen.Apply(func(i, j int, _ float64) float64 {
		if place, ok := places[wanted[j]]; ok {
			return m.At(i, place)
		}
		return math.NaN()
	}, chosen)
	return chosen
}
