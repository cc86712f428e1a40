// Package confirm tests an emulator against new runs of its simulator, made at
// draws from the posterior.
package confirm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
)

// Disagreement is the root mean square of the simulator less the emulator, in two units.
type Disagreement = check.Disagreement

// Result compares the simulator with its emulator.
type Result struct {
	Verdict check.Level `json:"verdict"`
	// Runs counts the runs that were compared, and Failed the others.
	Runs   int `json:"runs"`
	Failed int `json:"failed"`
	Disagreement
	Coverage90 float64 `json:"coverage90"`
	// Observables are in the order of falling pulls.
	Observables []Observable `json:"observables"`
}

// Observable is one observable's part of a [Result].
type Observable struct {
	Name string `json:"name"`
	Disagreement
}

// Compare takes the emulator's scores on those of the planned runs that succeeded.
// It compares the observables from which the data are predicted, each with the least error among its measurements.
func Compare(v emulator.Validation, data *calibrate.Data, planned int) (*Result, error) {
	if len(v.Runs) == 0 {
		return nil, errors.New("no run at the posterior gave every observable")
	}
	r := &Result{Runs: len(v.Runs), Failed: planned - len(v.Runs), Coverage90: v.Coverage90}
	sigma, err := leastSigma(data, lists.Map(v.Observables, func(s emulator.ObservableScore) string { return s.Name }))
	if err != nil {
		return nil, fmt.Errorf("confirm: %w", err)
	}
	perRun, perObservable := math.Sqrt(float64(r.Runs)), math.Sqrt(float64(len(sigma)))
	for j, score := range v.Observables {
		if sigma[j] == 0 {
			continue
		}
		d := Disagreement{
			Pull:  math.Hypot(score.ResidualMean, score.ResidualSD),
			Error: floats.Distance(mat.Col(nil, j, v.Truth), mat.Col(nil, j, v.Mean), 2) / sigma[j] / perRun,
		}
		r.Pull, r.Error = math.Hypot(r.Pull, d.Pull/perObservable), math.Hypot(r.Error, d.Error/perObservable)
		r.Observables = append(r.Observables, Observable{score.Name, d})
	}
	r.Verdict = check.Confirmation(r.Disagreement, lists.Map(r.Observables, func(o Observable) Disagreement { return o.Disagreement }), r.Failed)
	slices.SortStableFunc(r.Observables, func(a, b Observable) int { return cmp.Compare(b.Pull, a.Pull) })
	return r, nil
}

// leastSigma returns, by its place, the least error among the measurements that depend on an observable.
func leastSigma(data *calibrate.Data, observables []string) (map[int]float64, error) {
	stencils, err := curve.Lookup(data.Requests().Outputs, observables)
	least, sigma := map[int]float64{}, data.Sigma()
	for i, stencil := range stencils {
		for _, j := range stencil.Places {
			least[j] = min(sigma[i], cmp.Or(least[j], sigma[i]))
		}
	}
	return least, err
}
