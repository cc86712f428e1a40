package curve

import (
	"fmt"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// LookupError says which of the wanted outputs cannot be had, and why.
type LookupError struct {
	// Index is its place among them. Where they are not at hand, Output names it instead.
	Index  int
	Output string
	*fault.Input
}

func (e *LookupError) Unwrap() error { return e.Input }

// Lookup returns a stencil on names for each wanted output: the output itself if it is
// among them, or else an interpolation of its curve. Its error is a [*LookupError].
func Lookup(wanted, names []string) ([]Stencil, error) {
	stencils := make([]Stencil, len(wanted))
	for i, s := range Offered(wanted, names) {
		if s == nil {
			return nil, &LookupError{Index: i, Input: notFound(wanted[i], names)}
		}
		stencils[i] = *s
	}
	return stencils, nil
}

// Offered is [Lookup] with nil for each output that cannot be had.
func Offered(wanted, names []string) []*Stencil {
	place, grids := lists.Places(names), map[string]*Grid{}
	for _, points := range Find(names) {
		grids[points.Group] = points.Grid()
	}
	return lists.Map(wanted, func(name string) *Stencil {
		if j, found := place[name]; found {
			return new(mean([]int{j}))
		}
		if group, x, isPoint := Parse(name); isPoint && grids[group] != nil {
			if s, inside := grids[group].At(x); inside {
				return &s
			}
		}
		return nil
	})
}

func notFound(name string, names []string) *fault.Input {
	fix := fmt.Sprintf("The nearest to %s is %s.", name, fault.Nearest(name, names))
	group, _, isPoint := Parse(name)
	for _, p := range Find(names) {
		if isPoint && p.Group == group {
			low, high := p.Grid().Range()
			return fault.Setting("data", "%s lies outside the runs' grid, which reaches from %g to %g", name, low, high).
				WithFix("A curve is never extrapolated. Extend the grid, or leave the row out.")
		} else if p.Group == name {
			fix = "It is a curve: give the row's group and x in place of its observable."
		}
	}
	return fault.Setting("data", "the model does not predict %s", name).WithFix("%s", fix)
}

// Sources returns, sorted, those of the names from which the wanted outputs are
// found, and the curves that are among them whole because they must be interpolated.
// A wanted output that has no source stands for itself.
func Sources(wanted, names []string) (sources, curves []string) {
	place, points := lists.Places(names), map[string][]int{}
	for _, p := range Find(names) {
		points[p.Group] = p.Places
	}
	for _, name := range wanted {
		group, _, _ := Parse(name)
		if _, found := place[name]; found || points[group] == nil {
			sources = append(sources, name)
		} else if !slices.Contains(curves, group) {
			sources, curves = append(sources, lists.Pick(names, points[group])...), append(curves, group)
		}
	}
	slices.Sort(sources)
	slices.Sort(curves)
	return slices.Compact(sources), curves
}
