package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
	"github.com/emucal/emucal/internal/numeric"
)

// Panel says how a group of data or a derived curve is drawn.
type Panel struct {
	// Title stands above the panel. A group's default is its name.
	Title string `yaml:"title,omitempty"`
	// X is the horizontal axis, or just its label.
	X Axis `yaml:"x,omitempty"`
	// Y is the vertical axis, or just its label.
	Y Axis `yaml:"y,omitempty"`
	// Levels are those of the central bands; [0.9] by default.
	Levels []float64 `yaml:"levels,omitempty"`
}

// Axis is one side of a [Panel]. What is left out is chosen from the values.
type Axis struct {
	// Label may hold units and TeX, as a parameter's does.
	Label string `yaml:"label,omitempty"`
	// Scale is linear or log.
	Scale string `yaml:"scale,omitempty" jsonschema:"enum=linear,enum=log"`
	// Range gives the two ends.
	Range *[2]float64 `yaml:"range,omitempty"`
}

// UnmarshalYAML accepts a bare label.
func (a *Axis) UnmarshalYAML(decode func(any) error) error {
	type long Axis
	if decode(&a.Label) == nil {
		return nil
	}
	return decode((*long)(a))
}

func (a Axis) or(b Axis) Axis {
	return Axis{cmp.Or(a.Label, b.Label), cmp.Or(a.Scale, b.Scale), cmp.Or(a.Range, b.Range)}
}

// drawn reports whether a key of `figures` covers a system's group, or a curve, whose system is "".
func drawn(key, system, name string) bool {
	return glob.Match(key, name) || system != "" && glob.Match(key, system+"/"+name)
}

// Panel returns the settings of a system's group, or of a curve, whose system is "". Each
// comes from the most specific key that gives it: the one with the most characters that are no wildcards.
func (w *Workflow) Panel(system, name string) (p Panel) {
	literal := func(key string) int { return len(key) - strings.Count(key, "*") - strings.Count(key, "?") }
	for _, key := range slices.SortedFunc(maps.Keys(w.Figures), func(a, b string) int { return cmp.Or(literal(b)-literal(a), len(a)-len(b), cmp.Compare(a, b)) }) {
		if own := w.Figures[key]; drawn(key, system, name) {
			if p.Title, p.X, p.Y = cmp.Or(p.Title, own.Title), p.X.or(own.X), p.Y.or(own.Y); len(p.Levels) == 0 {
				p.Levels = own.Levels
			}
		}
	}
	return p
}

// mostLevels is the number of bands whose shades can be told apart.
const mostLevels = 4

func (w *Workflow) checkFigures() error {
	for _, name := range slices.Sorted(maps.Keys(w.Figures)) {
		p, key := w.Figures[name], "figures."+name
		if len(p.Levels) > mostLevels || slices.ContainsFunc(p.Levels, func(l float64) bool { return !(l > 0 && l <= calibrate.WidestLevel) }) {
			return fault.Setting(key+".levels", "a panel takes up to %d levels, each above 0 and at most %g", mostLevels, calibrate.WidestLevel).
				WithFix("Write levels: [0.68, 0.95].")
		}
		if err := cmp.Or(p.X.check(key+".x"), p.Y.check(key+".y")); err != nil {
			return err
		}
	}
	return nil
}

func (a Axis) check(key string) error {
	switch r := a.Range; {
	case !slices.Contains([]string{"", "linear", "log"}, a.Scale):
		return fault.Setting(key+".scale", "unknown scale %q", a.Scale).WithFix("Write linear or log.")
	case r != nil && !(r[0] < r[1] && numeric.Finite(r[1]-r[0]) && (r[0] > 0 || a.Scale != "log")):
		return fault.Setting(key+".range", "the range is %v", *r).WithFix("Give two finite numbers, the lower one first, and above 0 on a log scale.")
	}
	return nil
}

// CheckFigures refuses a key of `figures` that covers nothing, given the groups of each system by its name.
func (w *Workflow) CheckFigures(groups map[string][]string) error {
	for _, key := range slices.Sorted(maps.Keys(w.Figures)) {
		known := slices.DeleteFunc(slices.Sorted(maps.Keys(w.Derived)), func(name string) bool { return w.Derived[name].Over == nil })
		found := slices.ContainsFunc(known, func(name string) bool { return drawn(key, "", name) })
		for _, s := range w.systems {
			known = append(known, groups[s.Name]...)
			found = found || slices.ContainsFunc(groups[s.Name], func(group string) bool { return drawn(key, s.Name, group) })
		}
		if !found {
			known = slices.DeleteFunc(known, func(name string) bool { return name == "" })
			return fault.Setting("figures."+key, "no group or derived curve has this name").WithFix("Choose from: %s.", fault.List(append(known, "* for all")))
		}
	}
	return nil
}
