package calibrate

import (
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// The values of [ErrorModel.Of].
const (
	OfMean   = "mean"
	OfOneRun = "one-run"
)

func checkOf(of string) error {
	if of == "" || of == OfMean || of == OfOneRun {
		return nil
	}
	return fault.Setting("data.of", "unknown choice %q", of).
		WithFix("Write mean if the data measure the simulator's average, or one-run if they are one realisation of it.")
}

// View returns the emulator of some requests as these data see it: [emulator.View], or for
// data of one run [emulator.ViewOneRun].
func (d *Data) View(e emulator.Emulator, r Requests) (emulator.Emulator, error) {
	if d == nil || d.of != OfOneRun {
		return emulator.View(e, r)
	}
	model, trained := e.(*emulator.Model)
	if !trained {
		return nil, fault.Setting("data.of", "only an emulator that was trained on runs knows their scatter")
	}
	return emulator.ViewOneRun(model, r)
}

// scatterFindings judges what the data are said to be of, given working points from the posterior.
func (b *boundTerm) scatterFindings(c *comparison, posterior *mat.Dense) ([]Finding, error) {
	d := b.data
	if b.model == nil || d.of == OfMean {
		return nil, nil
	}
	if d.of == OfOneRun {
		return check.OneRun(d.system, b.model.KnowsSingleRuns()), nil
	}
	if !b.model.Replicated() {
		return nil, nil
	}
	// The first rows are enough to ask the question, and keep within the limit on experiments.
	some := lists.Indices(len(d.values))
	if settings, _ := d.requests.Settings(); len(settings) > 1 || len(d.requests.DistinctOutputs()) < len(some) {
		some = some[:min(len(some), emulator.MaxExperiments)]
	}
	requests, x := d.requests.Subset(some), numeric.Thin(posterior, varianceProbes)
	run, err := emulator.ViewOneRun(b.model, requests)
	if err != nil {
		return nil, err
	}
	columns, err := columnsOf(requests.Names(), run.Basis().Observables)
	if err != nil {
		return nil, err
	}
	latent, traits := run.ScatterVariances(b.allArguments(x)), b.forward.Traits()
	return check.Undeclared(d.system, lists.Map(some, func(i int) check.Scatter {
		slope := traits.Transforms[i].Slope(numeric.Clamp(c.mean[i], traits.Low[i], traits.High[i]))
		return check.Scatter{Name: d.observables[i], Variance: latent[columns[i]] / (slope * slope), Others: c.data[i] + c.emulator[i]}
	})), nil
}

// view returns the emulator at the data's requests, and reports a row that it cannot serve by its line.
func (d *Data) view(e emulator.Emulator) (emulator.Emulator, error) {
	view, err := d.View(e, d.requests) // sorted, so that the order of a table changes no bit
	return view, d.sortedRows().Locate(err)
}
