package closure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// Problem is a set of held-out runs, with the posterior under the prior that they follow.
type Problem struct {
	Posterior *calibrate.Posterior
	// Truths is nil if no usable run lies inside that prior.
	Truths   *mat.Dense
	Outcomes []calibrate.Outcome
	// Uneven lists the parameters in which the runs are not spread as that prior says.
	Uneven []string
}

// HeldOut prepares the trials of [Run] on at most the given number of held-out runs. The term
// is that of the model, and the parameters and constraints are those of its simulator.
func HeldOut(model *emulator.Model, term *calibrate.Term, parameters []calibrate.Parameter, constraints []string, runs emulator.Runs, most int, seed uint64) (*Problem, error) {
	flat, uneven := designPrior(parameters, runs.X)
	prior, err := calibrate.NewPrior(flat, calibrate.Joint{Constraints: constraints})
	if err != nil {
		return nil, err
	}
	p := &Problem{Uneven: uneven}
	if p.Posterior, err = calibrate.NewPosterior(prior, term); err != nil {
		return nil, err
	}
	n, _ := runs.X.Dims()
	points, logPrior := p.Posterior.Sample(n, rng.Seed(seed, "nuisances")), make([]float64, n)
	for j, name := range prior.Names() { // the nuisances keep their draws
		points.SetCol(j, mat.Col(nil, slices.Index(runs.Space.Names(), name), runs.X))
	}
	p.Posterior.LogPrior(logPrior, p.Posterior.Working(points))

	v, own, requests := model.HeldOut(runs), model.Predict(runs.X).SD, term.Data().Requests()
	var truths []float64
	for k, i := range v.Runs {
		if !(logPrior[i] > math.Inf(-1)) || !withinControls(model, requests, runs.X.RawRowView(i)) || len(p.Outcomes) == most {
			continue
		}
		// A run's noise is what validation adds to the emulator's error: nothing if the emulator took it for scatter.
		noise := lists.Map(lists.Indices(len(v.Observables)), func(j int) float64 {
			return math.Sqrt(max(0, v.SD.At(k, j)*v.SD.At(k, j)-own.At(i, j)*own.At(i, j)))
		})
		o, err := outcome(model, term, runs.X.RawRowView(i), v.Truth.RawRowView(k), noise, rng.New(seed, "scatter", i))
		if err != nil {
			return nil, err
		}
		truths, p.Outcomes = append(truths, points.RawRowView(i)...), append(p.Outcomes, o)
	}
	if truths != nil {
		p.Truths = mat.NewDense(len(p.Outcomes), len(truths)/len(p.Outcomes), truths)
	}
	return p, nil
}

// designPrior returns the prior that held-out points were drawn from, since
// ranks are uniform under that prior alone. The points have a column for each
// parameter with a range, and all but the controls are set free. The prior is
// flat on each one's scale, over the part of its range that the points cover.
// Uneven lists the parameters whose points are not spread as that prior says.
func designPrior(parameters []calibrate.Parameter, points *mat.Dense) (flat []calibrate.Parameter, uneven []string) {
	column := 0
	for _, p := range parameters {
		if p.Control {
			column++
		} else if p.Range != nil {
			values := mat.Col(nil, column, points)
			p.Prior, p.Fixed, p.Range = nil, nil, covered(p.Axis(), values)
			if check.Uneven(uniformity(inside(p.Axis(), values))) {
				uneven = append(uneven, p.Name)
			}
			column++
		}
		flat = append(flat, p)
	}
	return flat, uneven
}

// inside returns the unit coordinates of the values that lie in the range.
func inside(axis design.Range, values []float64) (u []float64) {
	for _, v := range values {
		if v >= axis.Low && v <= axis.High {
			u = append(u, axis.ToUnit(v))
		}
	}
	return u
}

// covered moves in an edge of the range if the values keep further from it than
// chance allows. It then lies one mean spacing beyond the last value.
func covered(axis design.Range, values []float64) []float64 {
	edges, u := []float64{axis.Low, axis.High}, inside(axis, values)
	if len(u) < 2 || slices.Min(u) == slices.Max(u) {
		return edges
	}
	n, low, high := float64(len(u)), slices.Min(u), slices.Max(u)
	spacing := (high - low) / (n - 1)
	if check.Uneven(math.Pow(1-low, n)) {
		edges[0] = axis.FromUnit(max(0, low-spacing))
	}
	if check.Uneven(math.Pow(high, n)) {
		edges[1] = axis.FromUnit(min(1, high+spacing))
	}
	return edges
}
