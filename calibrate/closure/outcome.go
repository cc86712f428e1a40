package closure

import (
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
)

// outcome returns what a run at a point of the model says of the requests, given its values and
// its noise in the model's observables. A run is made at one setting of the controls, so all
// the rows are moved there. Those of one output then share their noise, and each gets as
// much more as leaves their mean with the run's.
func outcome(model *emulator.Model, requests calibrate.Requests, point, values, noise []float64) (o calibrate.Outcome, _ error) {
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
	if requests.Controls == nil {
		return o, nil
	}
	requests.Controls = lists.Map(requests.Controls, func(c calibrate.Control) calibrate.Control {
		setting := point[slices.Index(model.Space().Names(), c.Name)]
		return calibrate.Control{Name: c.Name, Values: slices.Repeat([]float64{setting}, len(c.Values))}
	})
	o.View, err = emulator.View(model, requests)
	return o, err
}

// withinControls reports whether a point of the model lies in the ranges of the controls.
func withinControls(model *emulator.Model, requests calibrate.Requests, point []float64) bool {
	return !slices.ContainsFunc(requests.Controls, func(c calibrate.Control) bool {
		j := slices.Index(model.Space().Names(), c.Name)
		return point[j] < model.Space()[j].Low || point[j] > model.Space()[j].High
	})
}
