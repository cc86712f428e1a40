package emulator

import (
	"slices"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// For returns the runs of the observables from which a [View] serves the requests: each output
// that they have, and the whole curve of any point that must be interpolated. The observables are
// sorted, so that no table's order changes the emulator.
func (r Runs) For(requests Requests) (Runs, error) {
	if err := r.check(); err != nil {
		return r, err
	}
	if _, err := curve.Lookup(requests.Outputs, r.Observables); err != nil {
		return r, err
	}
	observables, curves := curve.Sources(requests.Outputs, r.Observables)
	r, _ = r.columns(r.Space, observables)
	r.Curves = curves
	return r, nil
}

// Transformable turns what is known of each request's measurement, as [Transformable]
// says, into the list that [Fit] takes. An observable needs all of its rows to be precise
// enough, and a curve that is interpolated all the rows on it.
func (r Requests) Transformable(precise []bool, observables []string) []bool {
	_, curves := curve.Sources(r.Outputs, observables)
	owner := func(name string) string {
		if group, _, _ := curve.Parse(name); slices.Contains(curves, group) {
			return curve.Name(group, 0)
		}
		return name
	}
	allowed := map[string]bool{}
	for i, name := range r.Outputs {
		earlier, seen := allowed[owner(name)]
		allowed[owner(name)] = precise[i] && (earlier || !seen)
	}
	return lists.Map(observables, func(name string) bool { return allowed[owner(name)] })
}

// curves returns the columns of each of the runs' Curves.
func (r Runs) curves() (columns [][]int) {
	for _, points := range curve.Find(r.Observables) {
		if slices.Contains(r.Curves, points.Group) {
			columns = append(columns, points.Places)
		}
	}
	return columns
}

// shareTransforms gives all points of a curve the transform that most of them prefer, if each admits one.
func shareTransforms(transforms []Transform, curves [][]int, admits func(j int) bool) {
	for _, points := range curves {
		shared, votes := Identity, map[Transform]int{}
		for _, j := range points {
			if votes[transforms[j]]++; votes[transforms[j]] > votes[shared] {
				shared = transforms[j]
			}
		}
		if slices.ContainsFunc(points, func(j int) bool { return !admits(j) }) {
			shared = Identity
		}
		for _, j := range points {
			transforms[j] = shared
		}
	}
}

// WithInterpolationError returns the same emulator, for runs that were brought to one grid with
// these root mean square errors, one for each observable. A [View] counts them. Nil stands for none.
func (m *Model) WithInterpolationError(sd []float64) (*Model, error) {
	if sd != nil && len(sd) != len(m.basis.Observables) {
		return nil, fault.Setting("runs", "%d errors of interpolation for %d observables", len(sd), len(m.basis.Observables))
	}
	other := *m
	other.basis.Interpolation = sd
	return &other, nil
}
