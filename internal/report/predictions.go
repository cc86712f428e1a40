package report

import (
	"cmp"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/pipeline/workflow"
)

const (
	maxGroups      = 48
	maxGroupPoints = 200
	maxNamedSlots  = 24 // beyond this many, observables are numbered
)

type observable = calibrate.ObservableFit

// group is the observables that share a panel.
type group struct {
	name, note  string
	observables []observable
	misfit      check.Level
	curve       bool // each observable has its own x
}

// repeatCount ends the name of a measurement that repeats another.
var repeatCount = regexp.MustCompile(` #\d+$`)

// groupsOf lists the groups, or with controls the series, in the order in which the data first name them.
func groupsOf(f *calibrate.Fit) []group {
	names, members := lists.Partition(lists.Map(f.Observables, func(o observable) string { return cmp.Or(o.Series, o.Group) }))
	all := lists.Generate(len(names), func(i int) group { return group{name: names[i], observables: lists.Pick(f.Observables, members[i])} })
	for i, g := range all {
		n := len(lists.Distinct(lists.Map(g.observables, func(o observable) string { return repeatCount.ReplaceAllString(o.Name, "") })))
		all[i].curve = n > 1 && len(slices.Compact(sortedFinite(lists.Map(g.observables, xOf)))) == n
	}
	tests := lists.Places(lists.Map(f.Groups, func(g calibrate.GroupFit) string { return g.Name }))
	for i, panel := range all {
		if k, tested := tests[panel.observables[0].Group]; tested {
			g := f.Groups[k]
			if all[i].note, all[i].misfit = Sprintf("χ² = %.1f, p = %.2g", g.Chi2, g.P), g.Misfit(len(f.Groups)); panel.name != g.Name {
				all[i].note = Sprintf("whole group: p = %.2g", g.P)
			}
		}
	}
	return all
}

// inNamedParts divides each group that is no curve evenly, until a panel has room for every name.
func inNamedParts(groups []group) (parts []group) {
	for _, g := range groups {
		all, n := g.observables, (len(g.observables)+maxNamedSlots-1)/maxNamedSlots
		if g.curve || len(all) > maxGroupPoints {
			n = 1
		}
		for k := range n {
			g.observables = all[k*len(all)/n : (k+1)*len(all)/n]
			parts = append(parts, g)
		}
	}
	return parts
}

// worstGroups keeps the groups with the largest pulls, if there are too many to draw.
func worstGroups(all []group) []group {
	return lists.Pick(all, highest(len(all), maxGroups, func(i int) float64 {
		pulls := lists.Map(all[i].observables, pullOf)
		return floats.Dot(pulls, pulls) / float64(len(pulls))
	}))
}

func nameOf(o observable) string   { return o.Name }
func xOf(o observable) float64     { return o.X }
func valueOf(o observable) float64 { return o.Value }
func pullOf(o observable) float64  { return o.Pull }

func points(x, values, low, high []float64, c color.Color) []chart.Mark {
	dots, bars := chart.Dots{X: x, Y: values, Color: c, Radius: 1.9}, chart.Whiskers{X: x, Low: low, High: high, Color: c, Width: 0.8}
	if len(x) > 40 {
		dots.Radius, bars.Width = 1, 0.4
	}
	return []chart.Mark{bars, dots}
}

func predictionsFigure(groups []group, styles []style, observables int) chart.Figure {
	grid := chart.Grid{Columns: 4, Width: 148, Height: 150, Left: 52, Bottom: 26, Top: 48}
	if n := len(groups); n <= 3 {
		grid.Width, grid.Height = min(360+2*vg.Length(observables), 700/vg.Length(n)), 220
	} else if n == 5 || n == 6 { // in rows of three
		grid.Width = 210
	}
	grid.Legend = append(chart.Legend{chart.Explain("data", points(nil, nil, nil, nil, chart.Ink)...)}, bandLegend(styles)...)
	makeRoom(&grid, styles)
	var axes []chart.Axis
	for _, g := range groups {
		if n := len(g.observables); !g.curve && n <= maxNamedSlots {
			axes = append(axes, chart.Categories(lists.Map(lists.Map(g.observables, nameOf), label.Literal)))
			grid.Width = max(grid.Width, chart.NamePitch*vg.Length(n))
		} else if !g.curve {
			grid.Bottom = 36
		}
	}
	for _, axis := range axes {
		grid.Bottom = max(grid.Bottom, 36, axis.Depth(grid.Width))
		grid.Left = max(grid.Left, grid.Bottom-20)
	}
	grid.Columns = min(grid.Columns, int(700/grid.Width))
	return grid.Figure(len(groups), func(i int) chart.Drawer { return groups[i].panels(styles[i]) })
}

func (g group) panels(s style) chart.Stack {
	all, places := slices.Clone(g.observables), spaced(len(g.observables), maxGroupPoints)
	if g.curve {
		lists.SortBy(all, xOf)
	}
	main := &chart.Panel{Title: label.Literal(g.name), Subtitle: label.Literal(g.note)}
	if s.Title != "" { // a series keeps the setting that follows its group's name
		main.Title = titleLabel(s.Title) + label.Literal(strings.TrimPrefix(g.name, all[0].Group))
	}
	switch g.misfit {
	case check.Warn:
		main.Subtitle, main.Alert = "poor fit: "+main.Subtitle, chart.Orange
	case check.Fail:
		main.Subtitle, main.Alert = "gross misfit: "+main.Subtitle, chart.Vermilion
	default:
	}
	shown := lists.Pick(all, places)
	x, bands := lists.Map(shown, xOf), s.ribbons
	if g.curve {
		main.X = ranged(scaled(chart.Axis{Log: geometric(x)}, s.X).Covering(x), s.X)
	} else {
		x, main.X = slots(lists.Map(shown, nameOf), places)
		if bands = s.boxes; s.Y == (workflow.Axis{}) && standardise(shown) {
			main.Y.Label = "(value − data) / σ"
		}
	}
	var (
		values, low, high []float64
		prior, posterior  []calibrate.Band
	)
	for _, o := range shown {
		values, low, high = append(values, o.Value), append(low, o.Value-o.Sigma), append(high, o.Value+o.Sigma)
		prior, posterior = append(prior, o.Prior), append(posterior, o.Posterior)
	}
	q05, medians, q95 := s.ends(posterior)
	main.Y.Log = geometric(values) && floats.Min(medians) > 0
	main.Y = s.withPrior(scaled(main.Y, s.Y).Covering(low, high, values, q05, q95), prior)
	main.Add(bands(x, prior, posterior)...).Add(points(x, values, low, high, chart.Ink)...)
	strip := pullPanel(main.X, x, lists.Map(shown, pullOf))
	main.X.Show, main.X.Label = chart.TicksOnly, ""
	return chart.Stack{Main: main, Strip: strip}
}

// slots places observables side by side: by name if they are few, else by their
// numbers, counted from 0 in indices.
func slots(names []string, indices []int) ([]float64, chart.Axis) {
	if len(names) <= maxNamedSlots {
		return counting(0, len(names)), chart.Categories(lists.Map(names, label.Literal))
	}
	x := lists.Map(indices, func(i int) float64 { return float64(i + 1) })
	return x, chart.Axis{Label: "observable", Whole: true, Low: 0, High: 1.01*x[len(x)-1] + 1}
}

// geometric reports whether values are better seen on a logarithmic axis: they
// span a wide range and crowd at its low end.
func geometric(values []float64) bool {
	sorted := sortedFinite(values)
	n := len(sorted)
	return n > 2 && sorted[0] > 0 && sorted[n-1] > 25*sorted[0] && sorted[n/2] < sorted[n-1]/4
}

// standardise rewrites everything as distances from the data in units of its
// errors, if on one common scale the errors would be too small to see.
func standardise(all []observable) bool {
	const visible = 1.0 / 100 // of the span of the values
	values, smallest := lists.Map(all, valueOf), floats.Min(lists.Map(all, func(o observable) float64 { return o.Sigma }))
	if !(smallest > 0) || smallest > visible*(floats.Max(values)-floats.Min(values)) {
		return false
	}
	for i := range all {
		o := &all[i]
		for _, b := range []*calibrate.Band{&o.Prior, &o.Posterior} {
			pull := func(v float64) float64 { return (v - o.Value) / o.Sigma }
			*b = calibrate.Band{Q05: pull(b.Q05), Median: pull(b.Median), Q95: pull(b.Q95), Quantiles: calibrate.QuantilesAt(lists.Map(b.Quantiles.Knots(), pull))}
		}
		o.Value, o.Sigma = 0, 1
	}
	return true
}

// pullPanel draws pulls over bands of one and two standard deviations.
func pullPanel(axis chart.Axis, x, pulls []float64) *chart.Panel {
	const notable = 3
	reach := 3.0
	large := slices.Clone(pulls)
	for i, pull := range pulls {
		if numeric.Finite(pull) {
			reach = max(reach, 1.2*math.Abs(pull))
		}
		if math.Abs(pull) <= notable {
			large[i] = math.NaN()
		}
	}
	dots := chart.Dots{X: x, Y: pulls, Color: chart.Ink, Radius: 1.6}
	if len(x) > 40 {
		dots.Radius = 1.1
	}
	return &chart.Panel{X: axis, Y: chart.Axis{Label: "pull", Low: -reach, High: reach}, Marks: []chart.Mark{
		chart.Stripe(-2, 2, chart.Tint(chart.Blue, 0.08)), chart.Stripe(-1, 1, chart.Tint(chart.Blue, 0.17)), chart.Level(0, false),
		dots, chart.Dots{X: x, Y: large, Color: chart.Vermilion, Radius: 2.1},
	}}
}

// pullsFigure shows all groups at once. Of very many pulls it keeps an even
// sample and the largest.
func pullsFigure(all []observable) chart.Figure {
	const sample, largest = 1500, 100
	pulls := lists.Map(all, pullOf)
	rows := spacedAndHighest(len(pulls), sample, largest, func(i int) float64 { return math.Abs(pulls[i]) })
	return chart.Grid{Columns: 2, Width: 360, Height: 130, Left: 48, Bottom: 36, Top: 10}.Figure(2, func(i int) chart.Drawer {
		if i == 1 {
			return normalHistogram("pull", pulls)
		}
		x, axis := slots(lists.Map(lists.Pick(all, rows), nameOf), rows)
		return pullPanel(axis, x, lists.Pick(pulls, rows))
	})
}
