package calibrate

import (
	"math"
	"slices"

	"github.com/emucal/emucal/internal/lists"
)

// Rows are requests to any of the systems. Values and Sigma are nil, or NaN in a
// row that has none. So is the setting of a control that the row's system lacks.
type Rows struct {
	Measurements
	// Systems names each row's system. It is nil if there is only one.
	Systems []string
}

// Names returns a distinct name for each row.
func (r Rows) Names() []string {
	requests := r.Requests()
	if slices.ContainsFunc(r.Systems, func(name string) bool { return name != r.Systems[0] }) {
		requests.Outputs = lists.Generate(len(r.Systems), func(i int) string { return r.Systems[i] + "/" + r.Observables[i] })
	}
	return requests.Names()
}

// Of returns a system's rows with its own controls, and their places among all.
func (r Rows) Of(system string, parameters []Parameter) (Measurements, []int) {
	places := slices.DeleteFunc(lists.Indices(len(r.Observables)), func(i int) bool { return r.Systems != nil && r.Systems[i] != system })
	m := r.requestsAt(places)
	m.Controls = slices.DeleteFunc(m.Controls, func(c Control) bool {
		return r.Systems != nil && !slices.Contains(names(parameters), c.Name)
	})
	return m, places
}

// Join returns these rows followed by others.
func (r Rows) Join(other Rows) Rows {
	a, b := len(r.Observables), len(other.Observables)
	numbers := func(first, second []float64) []float64 { return concatOr(first, a, second, b, math.NaN()) }
	joined := Rows{Measurements{
		Observables: slices.Concat(r.Observables, other.Observables), Groups: concatOr(r.Groups, a, other.Groups, b, ""),
		X: numbers(r.X, other.X), Values: numbers(r.Values, other.Values), Sigma: numbers(r.Sigma, other.Sigma),
		Files: concatOr(r.Files, a, other.Files, b, ""), Lines: concatOr(r.Lines, a, other.Lines, b, 0),
	}, concatOr(r.Systems, a, other.Systems, b, "")}
	for _, c := range slices.Concat(r.Controls, other.Controls) {
		if joined.setting(c.Name) == nil {
			joined.Controls = append(joined.Controls, Control{Name: c.Name, Values: numbers(r.setting(c.Name), other.setting(c.Name))})
		}
	}
	return joined
}

// concatOr joins columns of a and b rows, of which either may be nil.
func concatOr[T any](first []T, a int, second []T, b int, absent T) []T {
	if first == nil && second == nil {
		return nil
	}
	filler := slices.Repeat([]T{absent}, max(a, b))
	return slices.Concat(first, filler[:a-len(first)], second, filler[:b-len(second)])
}
