package closure

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
)

// outcome returns what a run at a point of the model says of the requests, given its values and
// its noise in the model's observables. A run is made at one setting of the controls, so all
// the rows are moved there. Those of one output then share their noise, and each gets as
// much more as leaves their mean with the run's.
func outcome(model *emulator.Model, term *calibrate.Term, point, values, noise []float64, random *rand.Rand) (o calibrate.Outcome, _ error) {
	requests, view := term.Data().Requests(), term.Emulator()
	stencils, err := curve.Lookup(requests.Outputs, model.Basis().Observables)
	if err != nil {
		return o, err
	}
	repeats := map[string]float64{}
	for _, name := range requests.Outputs {
		repeats[name]++
	}
	transforms := model.Basis().Transforms
	latent := lists.Map(lists.Indices(len(values)), func(j int) float64 { return transforms[j].Apply(values[j]) })
	for i, s := range stencils {
		value := s.Value(values)
		if between := s.Value(latent); len(s.Places) > 1 && !math.IsNaN(between) { // as the emulator interpolates
			value = transforms[s.Places[0]].Invert(between)
		}
		o.Values, o.Errors = append(o.Values, value), append(o.Errors, s.Noise(noise)*math.Sqrt(repeats[requests.Outputs[i]]))
	}
	if requests.Controls != nil {
		requests.Controls = lists.Map(requests.Controls, func(c calibrate.Control) calibrate.Control {
			setting := point[slices.Index(model.Space().Names(), c.Name)]
			return calibrate.Control{Name: c.Name, Values: slices.Repeat([]float64{setting}, len(c.Values))}
		})
		if o.View, err = term.Data().View(model, requests); err != nil {
			return o, err
		}
		view = o.View
	}
	// A run whose noise is known stands for the mean, so data of one run need a draw of the scatter too.
	if run, scatters := view.(*emulator.OneRun); scatters && slices.Max(noise) > 0 {
		unit := lists.Map(run.Space(), func(p design.Range) float64 { return p.ToUnit(point[slices.Index(model.Space().Names(), p.Name)]) })
		draw, place := run.DrawScatter(unit, random), lists.Places(run.Basis().Observables)
		for i, name := range requests.Names() {
			g := run.Basis().Transforms[place[name]]
			o.Values[i] = g.Invert(g.Apply(o.Values[i]) + draw[place[name]])
		}
	}
	return o, nil
}

// withinControls reports whether a point of the model lies in the ranges of the controls.
func withinControls(model *emulator.Model, requests calibrate.Requests, point []float64) bool {
	return !slices.ContainsFunc(requests.Controls, func(c calibrate.Control) bool {
		j := slices.Index(model.Space().Names(), c.Name)
		return point[j] < model.Space()[j].Low || point[j] > model.Space()[j].High
	})
}
