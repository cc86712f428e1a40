package report

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/pipeline/workflow"
)

// style is how one panel is drawn. The zero value has the defaults.
type style struct {
	workflow.Panel
	// shades are the levels of all the figure's panels, widest first. A level's place gives its shade.
	shades []float64
}

// styleOf returns the style of a system's group, or of a curve, whose system is "".
func (r *Report) styleOf(system, name string) style {
	return style{Panel: cmp.Or(r.settings, &workflow.Workflow{}).Panel(system, name)}
}

// levels returns those of the panel's bands, widest first.
func (s style) levels() []float64 {
	if len(s.Levels) == 0 {
		return []float64{calibrate.BandLevel}
	}
	return widestFirst(s.Levels)
}

func widestFirst(levels []float64) []float64 {
	return slices.Compact(slices.SortedFunc(slices.Values(levels), func(a, b float64) int { return cmp.Compare(b, a) }))
}

// harmonise gives each level one shade in all of a figure's panels. It returns the style of their legend.
func harmonise(styles []style) style {
	shades := widestFirst(slices.Concat(lists.Map(styles, style.levels)...))
	for i := range styles {
		styles[i].shades = shades
	}
	return style{Panel: workflow.Panel{Levels: shades}, shades: shades}
}

// fill returns the shade of a level's band: the narrower, the darker.
func (s style) fill(hue color.NRGBA, level float64) color.NRGBA {
	const alone, lightest, darkest = 0.38, 0.27, 0.6
	if len(s.shades) < 2 {
		return chart.Tint(hue, alone)
	}
	return chart.Tint(hue, lightest+(darkest-lightest)*float64(slices.Index(s.shades, level))/float64(len(s.shades)-1))
}

func percent(level float64) string { return Sprintf("%.4g%%", 100*level) }

// keys explains the bands of one hue.
func (s style) keys(what string, hue color.NRGBA, median chart.Line) (legend chart.Legend) {
	for _, level := range slices.Backward(s.levels()) {
		if area := (chart.Area{Fill: s.fill(hue, level)}); legend == nil {
			legend = append(legend, chart.Explain(what+" median and "+percent(level), area, median))
		} else {
			legend = append(legend, chart.Explain(percent(level), area))
		}
	}
	return legend
}

// widest names the level at which the styles draw a prior: each panel's widest.
func widest(styles []style) string {
	levels := widestFirst(lists.Map(styles, func(s style) float64 { return s.levels()[0] }))
	if len(levels) > 1 {
		return "at the widest level"
	}
	return percent(levels[0])
}

func priorKey(styles []style) chart.Key {
	return chart.Explain("prior "+widest(styles), chart.Area{Fill: chart.Mist})
}

// scaled returns the axis with the label and the scale that are set.
func scaled(axis chart.Axis, set workflow.Axis) chart.Axis {
	if axis.Label = cmp.Or(set.Label, axis.Label); set.Scale != "" {
		axis.Log = set.Scale == "log"
	}
	axis.Log = axis.Log && (set.Range == nil || set.Range[0] > 0)
	return axis
}

// ranged returns the axis with the range that is set.
func ranged(axis chart.Axis, set workflow.Axis) chart.Axis {
	if set.Range != nil {
		axis.Low, axis.High = set.Range[0], set.Range[1]
	}
	return axis
}

// makeRoom widens a grid's margins for the titles and labels that are set.
func makeRoom(grid *chart.Grid, styles []style) {
	for _, s := range styles {
		for _, need := range []struct {
			text   string
			margin *vg.Length
			room   vg.Length
		}{{s.Title, &grid.Top, 32}, {s.X.Label, &grid.Bottom, 42}, {s.Y.Label, &grid.Left, 58}} {
			if need.text != "" {
				*need.margin = max(*need.margin, need.room)
			}
		}
	}
}
