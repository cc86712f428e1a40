package emulator

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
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

// CurvePoints returns the value of [Runs.Points] for measurements that give a group and an x for
// observables with plain names. It leaves out the groups that could not have a network:
// those that are short, or that have an unknown x, or no one-to-one x.
func CurvePoints(observables, groups []string, x []float64) (points map[string]string) {
	members := map[string]map[string]float64{}
	for i, name := range observables[:min(len(observables), len(x))] {
		group := "data"
		if groups != nil {
			group = cmp.Or(groups[i], group)
		}
		if members[group] == nil {
			members[group] = map[string]float64{}
		}
		earlier, seen := members[group][name]
		if _, _, named := curve.Parse(name); seen && earlier != x[i] {
			members[group][name] = math.NaN()
		} else if !named {
			members[group][name] = x[i]
		}
	}
	for group, own := range members {
		xs := slices.Compact(slices.Sorted(maps.Values(own)))
		if len(xs) < max(len(own), minCurvePoints) || slices.ContainsFunc(xs, numeric.NotFinite) {
			continue
		}
		if points == nil {
			points = map[string]string{}
		}
		for name, x := range own {
			points[name] = curve.Name(group, x)
		}
	}
	return points
}
