package report

import (
	"cmp"
	"image/color"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

var (
	posteriorFill = style{}.fill(chart.Blue, calibrate.BandLevel)
	posteriorLine = chart.Line{Color: chart.Blue, Width: 1.1}
)

// endsAt returns the lower ends of the bands at a level, their medians and their upper ends.
func endsAt(level float64, bands []calibrate.Band) (low, middle, high []float64) {
	for _, b := range bands {
		from, to := b.Interval(level)
		low, middle, high = append(low, from), append(middle, b.Median), append(high, to)
	}
	return low, middle, high
}

// ends is [endsAt] the widest level.
func (s style) ends(bands []calibrate.Band) (low, middle, high []float64) {
	return endsAt(s.levels()[0], bands)
}

// bandLegend explains the posterior and prior bands of some panels, and harmonises their styles.
func bandLegend(styles []style) chart.Legend {
	return append(harmonise(styles).keys("posterior", chart.Blue, posteriorLine), priorKey(styles))
}

// ribbons draws prior and posterior as continuous functions of x.
func (s style) ribbons(x []float64, prior, posterior []calibrate.Band) []chart.Mark {
	return s.shaded(x, prior, posterior, chart.Blue, posteriorLine)
}

// shaded is [style.ribbons] in any hue. Either list may be nil.
func (s style) shaded(x []float64, prior, posterior []calibrate.Band, hue color.NRGBA, median chart.Line) (marks []chart.Mark) {
	if low, _, high := s.ends(prior); low != nil {
		marks = append(marks, chart.Between(x, low, high, chart.Mist))
	}
	if posterior == nil {
		return marks
	}
	for _, level := range s.levels() {
		low, middle, high := endsAt(level, posterior)
		marks, median.X, median.Y = append(marks, chart.Between(x, low, high, s.fill(hue, level))), x, middle
	}
	return append(marks, median)
}

// boxes draws prior and posterior for observables that are no function of x.
func (s style) boxes(x []float64, prior, posterior []calibrate.Band) (marks []chart.Mark) {
	width, median := min(0.7, 0.25*float64(len(x))), posteriorLine
	if len(x) > maxNamedSlots {
		width = (x[len(x)-1] - x[0]) / float64(len(x)-1)
	}
	if low, _, high := s.ends(prior); low != nil {
		marks = append(marks, chart.Bars(x, low, high, width, chart.Mist))
	}
	for _, level := range s.levels() {
		low, _, high := endsAt(level, posterior)
		marks = append(marks, chart.Bars(x, low, high, width, s.fill(chart.Blue, level)))
	}
	for i, b := range posterior {
		median.X, median.Y = []float64{x[i] - width/2, x[i] + width/2}, []float64{b.Median, b.Median}
		marks = append(marks, median)
	}
	return marks
}

// withPrior widens the vertical axis towards the prior, but not so far as to flatten the rest. A range that is set overrides it.
func (s style) withPrior(axis chart.Axis, prior []calibrate.Band) chart.Axis {
	const reach = 0.6 // of the axis, on each side
	low, _, high := s.ends(prior)
	wide := axis.Covering(low, high, []float64{axis.Low, axis.High})
	axis.Low, axis.High = max(wide.Low, axis.FromUnit(-reach)), min(wide.High, axis.FromUnit(1+reach))
	return ranged(axis, s.Y)
}

// curveStyle takes what `figures` leaves out from the curve's own settings.
func (r *Report) curveStyle(name, variable string) style {
	s, own := r.styleOf("", name), calibrate.Derived{}
	if r.settings != nil {
		own = r.settings.Derived[name]
	}
	s.X.Label, s.Y.Label = cmp.Or(s.X.Label, label.Literal(variable)), cmp.Or(s.Y.Label, label.Or(own.Label, name))
	s.X.Scale = cmp.Or(s.X.Scale, cmp.Or(own.Over, &calibrate.Over{}).Scale)
	return s
}

// curvePanel returns the axes for bands over x.
func (s style) curvePanel(x []float64, prior, posterior []calibrate.Band) *chart.Panel {
	horizontal := scaled(chart.Axis{Low: floats.Min(x), High: floats.Max(x)}, s.X)
	if horizontal.Log && horizontal.Low <= 0 {
		horizontal = horizontal.Covering(x)
	}
	low, _, high := s.ends(posterior)
	return &chart.Panel{Title: titleLabel(s.Title), X: ranged(horizontal, s.X), Y: s.withPrior(scaled(chart.Axis{}, s.Y).Covering(low, high), prior)}
}

func (r *Report) curvesFigure(curves []calibrate.Curve) chart.Figure {
	styles := lists.Map(curves, func(c calibrate.Curve) style { return r.curveStyle(c.Name, c.Variable) })
	grid := chart.Grid{Columns: 3, Width: 220, Height: 160, Left: 56, Bottom: 38, Top: 10, Legend: bandLegend(styles)}
	makeRoom(&grid, styles)
	return grid.Figure(len(curves), func(i int) chart.Drawer {
		c, s := curves[i], styles[i]
		shown := spaced(len(c.X), maxGroupPoints)
		return s.curvePanel(c.X, c.Prior, c.Posterior).Add(s.ribbons(lists.Pick(c.X, shown), lists.Pick(c.Prior, shown), lists.Pick(c.Posterior, shown))...)
	})
}
