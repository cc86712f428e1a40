package simulator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// Curve is an output with a Name, and Values and perhaps Errors at the points X.
type Curve = curve.Curve

// Grid gives a coordinate to the outputs that are known only by their numbers, such
// as v_0, v_1, …, and to formulas. It has one of output, values, or from, to and points.
type Grid struct {
	// Output names the numbered outputs that hold each run's own coordinate.
	Output string `yaml:"output,omitempty" json:"output,omitempty"`
	// Values lists the coordinate.
	Values []float64 `yaml:"values,omitempty" json:"values,omitempty"`
	// From is the first x of an even grid.
	From float64 `yaml:"from,omitempty" json:"from,omitempty"`
	// To is its last x.
	To float64 `yaml:"to,omitempty" json:"to,omitempty"`
	// Points is its number of x.
	Points int `yaml:"points,omitempty" json:"points,omitempty"`
}

// UnmarshalYAML takes a bare name for the output, and a bare list for the values.
func (g *Grid) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(new([]any)) == nil {
		return unmarshal(&g.Values)
	}
	if unmarshal(&g.Output) == nil {
		return nil
	}
	type plain Grid
	return unmarshal((*plain)(g))
}

// maxPoints bounds the length of a curve that a workflow declares.
const maxPoints = 1_000_000

// Check reports a mistake in the grid, which may be nil, under its key in the workflow.
func (g *Grid) Check(key string) error {
	switch even := g != nil && (g.Points != 0 || g.From != g.To); {
	case g == nil:
		return nil
	case (g.Output != "") == (even || len(g.Values) > 0), even && len(g.Values) > 0:
		return fault.Setting(key, "takes one of an output's name, a list of values, and {from: 0, to: 1, points: 101}")
	case even && (g.Points < 2 || g.Points > maxPoints || g.From == g.To):
		return fault.Setting(key, "needs two different ends, and from 2 to %d points", maxPoints)
	case g.Output == "":
		if err := (Curve{Name: "x", X: g.X(), Values: g.X()}).Check(); err != nil {
			return fault.Setting(key, "%v", err)
		}
	}
	return nil
}

// X returns the coordinate, or nil if each run gives its own.
func (g Grid) X() []float64 {
	if g.Points == 0 {
		return g.Values
	}
	x := floats.Span(make([]float64, g.Points), g.From, g.To)
	for i := 1; i < len(x)-1; i++ {
		x[i] = g.From + (g.To-g.From)*float64(i)/float64(len(x)-1) // which gives 0.3, where 3 × 0.1 does not
	}
	x[len(x)-1] = g.To
	return x
}

// numbered names the n items of a list: v_1, v_2, …
func numbered(name string, n int) []string {
	return lists.Map(lists.Indices(n), func(i int) string { return fmt.Sprintf("%s_%d", name, i+1) })
}

// along turns each series of outputs that is as long as the grid into a curve.
func (o Output) along(g Grid) (Output, error) {
	series, x := curve.FindSeries(o.Names), g.X()
	var coordinate curve.Series
	if g.Output != "" {
		i := slices.IndexFunc(series, func(s curve.Series) bool { return s.Name == g.Output || strings.HasSuffix(s.Name, "."+g.Output) })
		if i < 0 {
			return o, fmt.Errorf("there is no list %s for x, among %s (for a table, name the curve's `column` too)", g.Output, fault.List(o.Names))
		}
		coordinate, x = series[i], lists.Pick(o.Values, series[i].Places)
	}
	var curves []curve.Points
	for _, s := range series {
		if len(s.Places) == len(x) && s.Name != coordinate.Name {
			curves = append(curves, curve.Points{Group: s.Name, X: x, Places: s.Places})
		}
	}
	if curves == nil {
		return o, fmt.Errorf("no list of values has the %d points of x", len(x))
	}
	return o.withCurves(curves, coordinate.Places...), nil
}

// withCurves moves the points from among the named values into curves, and drops
// the values at some other places.
func (o Output) withCurves(curves []curve.Points, drop ...int) Output {
	if len(curves) == 0 {
		return o
	}
	for _, p := range curves {
		o.Curves, drop = append(o.Curves, p.Curve(o.Values, o.Errors)), slices.Concat(drop, p.Places)
	}
	dropped := lists.Places(drop)
	kept := slices.DeleteFunc(lists.Indices(len(o.Names)), func(i int) bool { _, ok := dropped[i]; return ok })
	o.Names, o.Values, o.Errors = lists.Pick(o.Names, kept), lists.Pick(o.Values, kept), lists.Pick(o.Errors, kept)
	return o
}

// Compact returns the output with points such as v[0.1] gathered into curves, where
// an x repeats or the needed points are not all among them. A run on a grid of its
// own then has no names of its own to store.
func (o Output) Compact(needed []string) Output {
	points := curve.Find(o.Names)
	if points == nil {
		return o
	}
	places, inexact := lists.Places(o.Names), map[string]bool{}
	for _, name := range needed {
		if _, exact := places[name]; !exact {
			group, _, _ := curve.Parse(name)
			inexact[group] = true
		}
	}
	return o.withCurves(slices.DeleteFunc(points, func(p curve.Points) bool {
		return !inexact[p.Group] && len(lists.Places(p.X)) == len(p.X) || p.Curve(o.Values, nil).Check() != nil
	}))
}

// onGrid is a simulator whose numbered outputs have been given a coordinate.
type onGrid struct {
	Simulator
	grid Grid
}

func (onGrid) Observables() []string { return nil }

func (s onGrid) Run(ctx context.Context, point []float64, seed uint64) (Output, error) {
	output, err := s.Simulator.Run(ctx, point, seed)
	if err != nil {
		return output, err
	}
	if output, err = output.along(s.grid); err != nil {
		return Output{Log: output.Log}, failuref("%v", err)
	}
	return output, output.check()
}

// withOwnCurves is a simulator that declares curves beside its observables.
type withOwnCurves interface{ curveNames() []string }

// checkOffered refuses data that ask for what a simulator says it does not give.
func checkOffered(key string, s Simulator, needed []string) error {
	offered, curves := s.Observables(), []string(nil)
	if declared, ok := s.(withOwnCurves); ok {
		curves = declared.curveNames()
	}
	if offered == nil && curves == nil {
		return nil
	}
	places, grids := lists.Places(offered), map[string]*curve.Grid{}
	for _, p := range curve.Find(offered) {
		grids[p.Group] = p.Grid()
	}
	for _, name := range needed {
		_, exact := places[name]
		switch group, x, isPoint := curve.Parse(name); {
		case exact, isPoint && slices.Contains(curves, group):
		case !isPoint || grids[group] == nil:
			return fault.Setting(key, "has no observable %q, which the data have", name).
				WithFix("The nearest that it has is %q.", fault.Nearest(name, slices.Concat(offered, curves)))
		case !grids[group].Covers(x):
			low, high := grids[group].Range()
			return &curve.LookupError{Output: name, Input: fault.Setting(key, "does not reach %s, which the data have: the curve goes from %g to %g", name, low, high).
				WithFix("Extend the simulator's grid, or leave such rows out with `data.select`.")}
		}
	}
	return nil
}
