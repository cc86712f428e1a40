package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/pipeline/results"
)

const maxHeatColumns = 240

// heatFigure shades values from zero to top, by their square root so that a few
// per cent still show. There is a value for each parameter, name after name.
func heatFigure(values []float64, names, parameters []string, quantity string, top float64) chart.Figure {
	const shades, rowHeight, keyWidth = 16, 16, 70
	shown := spaced(len(names), maxHeatColumns)
	cells := make([]chart.Mark, shades)
	rings := make([][]chart.Ring, shades)
	for x, row := range shown {
		for j := range parameters {
			if v := values[row*len(parameters)+j]; v > 0 {
				shade, y := int(min(shades-1, math.Sqrt(v/top)*shades)), float64(len(parameters)-1-j)
				rings[shade] = append(rings[shade], chart.Rectangle(float64(x)-0.5, float64(x)+0.5, y-0.5, y+0.5))
			}
		}
	}
	key := &chart.Panel{X: chart.Axis{High: 1, Show: chart.Hidden}, Y: chart.Axis{Label: quantity, High: top}}
	for shade := range shades {
		fill := chart.Shade(float64(shade) / (shades - 1))
		cells[shade] = chart.Area{Rings: rings[shade], Fill: fill}
		key.Add(chart.Stripe(top*math.Pow(float64(shade)/shades, 2), top, fill))
	}

	columns := lists.Map(lists.Pick(names, shown), label.Literal)
	rows := slices.Clone(parameters)
	slices.Reverse(rows)
	panel := &chart.Panel{X: chart.Categories(columns), Y: chart.Categories(rows), Marks: cells, Boxed: true}
	width, height := min(700, max(180, 30*vg.Length(len(shown)))), max(70, rowHeight*vg.Length(len(rows)))
	depth := panel.X.Depth(width)
	at := vg.Point{X: max(panel.Y.Widest()+14, depth), Y: height + 8}
	keyHeight := min(height, 130)
	return chart.Figure{Width: at.X + width + keyWidth + 4, Height: at.Y + depth, Parts: []chart.Part{
		{At: at, Draw: chart.In(width, height, func() chart.Drawer { return panel })},
		{At: vg.Point{X: at.X + width + keyWidth - 10, Y: keyHeight + 8}, Draw: chart.In(10, keyHeight, func() chart.Drawer { return key })},
	}}
}

func sobolFigure(s *results.Sobol, parameters []string, quantity string, index func(sensitivity.Index) float64) chart.Figure {
	d := len(parameters)
	observables := lists.Generate(len(s.Indices)/d, func(i int) string { return s.Indices[i*d].Observable })
	return heatFigure(lists.Map(s.Indices, index), observables, parameters, quantity, 1)
}

func groupInformationFigure(groups []sensitivity.Group, parameters []string) chart.Figure {
	lost := slices.Concat(lists.Map(groups, func(g sensitivity.Group) []float64 { return g.Lost })...)
	names := lists.Map(groups, func(g sensitivity.Group) string { return g.Name })
	return heatFigure(lost, names, parameters, "bits lost", floats.Max(append(sortedFinite(lost), 0.1)))
}

func informationFigure(bits []float64, parameters []string) chart.Figure {
	x := chart.Categories(parameters)
	width := min(760, 60+32*vg.Length(len(parameters)))
	depth := x.Depth(width)
	return chart.Grid{Columns: 1, Width: width, Height: 140, Left: max(48, depth-10), Bottom: depth, Top: 10}.Figure(1, func(int) chart.Drawer {
		y := chart.Axis{Label: "information gained [bits]"}.Covering(bits, []float64{0})
		y.Low = math.Min(0, floats.Min(bits))
		return &chart.Panel{X: x, Y: y, Marks: []chart.Mark{chart.Bars(counting(0, len(parameters)), nil, bits[:len(parameters)], 0.7, dotColour)}}
	})
}
