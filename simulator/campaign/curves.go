package campaign

import (
	"maps"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/simulator"
)

// storedCurve is a curve of a record, whose layout has its name.
type storedCurve struct {
	// X is left out if it is that of the curve before.
	X      floats `json:"x,omitempty"`
	Values floats `json:"values"`
	Errors floats `json:"errors,omitempty"`
}

// set fills in what a run gave.
func (r *record) set(id identity, parameters []string, o simulator.Output) {
	r.Values, r.Errors, r.Coordinates = o.Values, o.Errors, o.Coordinates
	for i, c := range o.Curves {
		if r.Curves = append(r.Curves, storedCurve{c.X, c.Values, c.Errors}); i > 0 && slices.Equal(c.X, o.Curves[i-1].X) {
			r.Curves[i].X = nil
		}
	}
	r.layout = newLayout(id, parameters, o.Names, lists.Map(o.Curves, func(c curve.Curve) string { return c.Name })...)
}

// output is the inverse of set.
func (r *record) output() simulator.Output {
	o := simulator.Output{Names: r.layout.Observables, Values: r.Values, Errors: r.Errors, Coordinates: r.Coordinates, Log: r.Log}
	var x []float64
	for i, c := range r.Curves {
		if c.X != nil {
			x = c.X
		}
		o.Curves = append(o.Curves, curve.Curve{Name: r.layout.Curves[i], X: x, Values: c.Values, Errors: c.Errors})
	}
	return o
}

// points returns the curves among the layout's named values.
func (l *layout) points() map[string]curve.Points {
	if l.named == nil {
		l.named = map[string]curve.Points{}
		for _, p := range curve.Find(l.Observables) {
			l.named[p.Group] = p
		}
	}
	return l.named
}

// curve returns the record's curve of that name, be it stored as one or as named
// points. It is the zero value if there is none.
func (r *record) curve(name string) curve.Curve {
	if i := slices.Index(r.layout.Curves, name); i >= 0 {
		return r.output().Curves[i]
	}
	if p, ok := r.layout.points()[name]; ok {
		return p.Curve(r.Values, r.Errors)
	}
	return curve.Curve{}
}

// gaps are the needed observables that are not among a layout's names.
type gaps struct {
	// lacking are those that it cannot give.
	lacking []string
	// curves holds all the needed points of each curve that must be interpolated.
	curves []curve.Points
}

func (l *layout) gaps(needed []string) gaps {
	places := l.places(needed)
	if !slices.Contains(places, absent) {
		return gaps{}
	}
	list := nameList{&needed[0], len(needed)}
	if g, ok := l.knownGaps[list]; ok {
		return g
	}
	var g gaps
	places = slices.Clone(places)
	for _, p := range curve.Find(needed) {
		offered := slices.Contains(l.Curves, p.Group) || len(l.points()[p.Group].X) > 0
		if offered && slices.Contains(lists.Pick(places, p.Places), absent) {
			g.curves = append(g.curves, p)
			for _, i := range p.Places {
				places[i] = 0
			}
		}
	}
	for i, j := range places {
		if j == absent {
			g.lacking = append(g.lacking, needed[i])
		}
	}
	if l.knownGaps == nil {
		l.knownGaps = map[nameList]gaps{}
	}
	l.knownGaps[list] = g
	return g
}

// toRegrid lists the curves that the good records do not give under one set of names.
func toRegrid(good []*record, needed []string) []string {
	names, layouts := map[string]bool{}, map[*layout]bool{}
	for _, r := range good {
		if layouts[r.layout] {
			continue
		}
		layouts[r.layout] = true
		for _, name := range r.layout.Curves {
			names[name] = true
		}
		for _, p := range r.layout.gaps(needed).curves {
			names[p.Group] = true
		}
		for name, p := range r.layout.points() {
			if len(needed) == 0 && !slices.Equal(p.X, good[0].layout.points()[name].X) {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// regridded holds records whose curves have become named points on common grids.
type regridded struct {
	records []*record
	// needed has those points in the place of the ones that were asked for.
	needed []string
	bias   map[string]float64
}

// regrid puts each curve on one grid: the needed points if exact is set, and else a common one.
func regrid(records []*record, needed []string, exact bool) regridded {
	out := regridded{records: records, needed: needed, bias: map[string]float64{}}
	good := slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r == nil || r.defect(needed) != "" })
	groups := toRegrid(good, needed)
	if groups == nil {
		return out
	}
	asked := map[string][]float64{}
	for _, p := range curve.Find(needed) {
		asked[p.Group] = p.X
	}
	failures := lists.Map(records, func(r *record) string {
		if r == nil {
			return "it has not been made"
		}
		defect := r.defect(needed)
		for _, name := range groups {
			if defect == "" && asked[name] != nil {
				if err := r.curve(name).Reaches(asked[name]); err != nil {
					defect = err.Error()
				}
			}
		}
		return defect
	})
	replaced := func(name string) bool {
		group, _, ok := curve.Parse(name)
		return ok && slices.Contains(groups, group)
	}
	out.needed = slices.DeleteFunc(slices.Clone(needed), replaced)
	var aligned []curve.Aligned
	for _, name := range groups {
		runs := make([]curve.Curve, len(records))
		for i, r := range records {
			if failures[i] == "" {
				runs[i] = r.curve(name)
			}
		}
		var x []float64
		if exact {
			x = asked[name]
		}
		a := curve.Align(name, runs, x)
		if aligned = append(aligned, a); asked[name] != nil {
			out.needed = append(out.needed, a.Names...)
		}
		for k, point := range a.Names {
			out.bias[point] = a.Bias[k]
		}
	}
	out.records = make([]*record, len(records))
	layouts := map[*layout]*layout{}
	for i, r := range records {
		if out.records[i] = (&record{Failure: failures[i], layout: &layout{}}); failures[i] == "" {
			out.records[i] = r.withAligned(aligned, i, replaced, layouts)
		}
	}
	return out
}

// withAligned returns the record with run i of each aligned curve in the place of its
// own points. Records that share a layout get one new layout.
func (r *record) withAligned(aligned []curve.Aligned, i int, replaced func(name string) bool, layouts map[*layout]*layout) *record {
	names := r.layout.Observables
	kept := slices.DeleteFunc(lists.Indices(len(names)), func(j int) bool { return replaced(names[j]) })
	out := &record{Values: lists.Pick(r.Values, kept), Errors: orUnknown(lists.Pick(r.Errors, kept), len(kept))}
	names = lists.Pick(names, kept)
	for _, a := range aligned {
		names = append(names, a.Names...)
		out.Values = append(out.Values, orUnknown(a.Runs[i].Values, len(a.Names))...)
		out.Errors = append(out.Errors, orUnknown(a.Runs[i].Errors, len(a.Names))...)
	}
	if layouts[r.layout] == nil {
		layouts[r.layout] = &layout{Observables: names}
	}
	out.layout = layouts[r.layout]
	return out
}

// orUnknown returns the n values, or NaN for each if there are none.
func orUnknown(values []float64, n int) []float64 {
	if len(values) == 0 {
		return slices.Repeat([]float64{math.NaN()}, n)
	}
	return values
}

// checkRows compares a run with the earlier ones of the session.
func (s *session) checkRows(r *record) error {
	if s.rows == nil || r == nil || r.defect(s.Setup.Needed) != "" {
		return nil
	}
	return s.rows.Add(r.output())
}
