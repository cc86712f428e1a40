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
// Every observable in them must be among the data.
func Compare(v emulator.Validation, data *calibrate.Data, planned int) (*Result, error) {
	if len(v.Runs) == 0 {
		return nil, errors.New("no run at the posterior gave every observable")
	}
	r := &Result{Runs: len(v.Runs), Failed: planned - len(v.Runs), Coverage90: v.Coverage90}
	sigma, place := data.Sigma(), lists.Places(data.Observables())
	perRun, perObservable := math.Sqrt(float64(r.Runs)), math.Sqrt(float64(len(v.Observables)))
	for j, score := range v.Observables {
		i, measured := place[score.Name]
		if !measured {
			return nil, fmt.Errorf("confirm: the data lack the observable %s", score.Name)
		}
		d := Disagreement{
			Pull:  math.Hypot(score.ResidualMean, score.ResidualSD),
			Error: floats.Distance(mat.Col(nil, j, v.Truth), mat.Col(nil, j, v.Mean), 2) / sigma[i] / perRun,
		}
		r.Pull, r.Error = math.Hypot(r.Pull, d.Pull/perObservable), math.Hypot(r.Error, d.Error/perObservable)
		r.Observables = append(r.Observables, Observable{score.Name, d})
	}
	r.Verdict = check.Confirmation(r.Disagreement, lists.Map(r.Observables, func(o Observable) Disagreement { return o.Disagreement }), r.Failed)
	slices.SortStableFunc(r.Observables, func(a, b Observable) int { return cmp.Compare(b.Pull, a.Pull) })
	return r, nil
}
