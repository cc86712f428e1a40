package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/pipeline/results"
)

// predictedRow is one of the rows of a workflow's `predict:`.
type predictedRow struct {
	predict.Summary
	name         string
	x            float64 // on its panel's axis, or NaN
	value, sigma float64
	band         calibrate.Band
}

// predictedPanel is the rows that share a panel.
type predictedPanel struct {
	system, group string
	// detail follows the group in the title.
	detail, variable string
	rows             []predictedRow
}

// predictedPanels gives a panel to each curve at each setting, to each output against the only control, and to each other group.
func predictedPanels(p *results.Predictions) (panels []predictedPanel) {
	r, place := p.Rows, map[[3]string]int{}
	for i, name := range r.Names() {
		s := p.Summaries[i]
		row := predictedRow{s, name, r.X[i], r.Values[i], r.Sigma[i], calibrate.Band{Q05: s.Q05, Median: s.Q50, Q95: s.Q95, Quantiles: p.Quantiles[i]}}
		if _, x, isPoint := curve.Parse(r.Observables[i]); isPoint && math.IsNaN(row.x) {
			row.x = x
		}
		panel := predictedPanel{group: cmp.Or(r.Groups[i], curve.Group(r.Observables[i]))}
		if len(r.Controls) == 1 && math.IsNaN(row.x) {
			panel, row.x = predictedPanel{group: r.Observables[i], variable: r.Controls[0].Name}, r.Controls[0].Values[i]
		} else if len(r.Controls) > 0 && !math.IsNaN(row.x) {
			panel.detail = " at " + r.Requests().Setting(i)
		}
		if r.Systems != nil {
			panel.system = r.Systems[i]
		}
		key := [3]string{panel.system, panel.group, panel.detail}
		if _, seen := place[key]; !seen {
			place[key], panels = len(panels), append(panels, panel)
		}
		panels[place[key]].rows = append(panels[place[key]].rows, row)
	}
	return panels
}

// noCurve marks numbers without an x each. They may be of any size, so only a table shows them.
func (p predictedPanel) noCurve() bool {
	return len(p.rows) < 2 || len(slices.Compact(sortedFinite(lists.Map(p.rows, func(row predictedRow) float64 { return row.x })))) < len(p.rows)
}

func (p predictedPanel) title(s style) string {
	return cmp.Or(titleLabel(s.Title), label.Literal(strings.Trim(p.system+": "+p.group, ": "))) + label.Literal(p.detail)
}

func (r *Report) predictedSection() *section {
	const listed = 40
	s := &section{ID: "predicted", Title: "Predictions"}
	if r.comparison != nil {
		r.comparedPredictions(s)
	}
	if r.predictions == nil || r.comparison != nil {
		return s
	}
	all := predictedPanels(r.predictions)
	rows := slices.Concat(lists.Map(all, func(p predictedPanel) []predictedRow { return p.rows })...)
	caption := "The true values, with the uncertainty of the parameters, of the emulator and of any discrepancy."
	tested := slices.ContainsFunc(rows, func(row predictedRow) bool { return !math.IsNaN(row.Pull) })
	if tested {
		caption += " Held-out values, with errors of one standard deviation, took no part in the calibration."
	}
	curves := slices.DeleteFunc(slices.Clone(all), predictedPanel.noCurve)
	if shown := curves[:min(len(curves), maxGroups)]; len(shown) > 0 {
		s.figure("predicted", caption+only(len(shown), len(curves), "curves"), func() chart.Figure { return r.predictedFigure(shown, tested) })
		caption = "The rows one by one."
	}
	shown := lists.Pick(rows, highest(len(rows), listed, func(i int) float64 {
		if math.IsNaN(rows[i].Pull) {
			return -1
		}
		return math.Abs(rows[i].Pull)
	}))
	s.add(&block{Table: predictedTable(shown, tested, caption+only(len(shown), len(rows), "rows; `emucal export --table predictions` has all"))})
	return s
}

func predictedTable(rows []predictedRow, tested bool, caption string) *table {
	t := &table{Caption: caption, Header: []string{"Row", "Median", "90% interval", "Mean ± sd"}}
	if tested {
		t.Header = append(t.Header, "Held out", "Pull")
	}
	for _, row := range rows {
		q := calibrate.Summary{Mean: row.Mean, SD: row.SD, Median: row.Q50, Q05: row.Q05, Q95: row.Q95}
		cells := []string{label.Literal(row.name), median(q), interval(q), moments(q), "", ""}
		if !math.IsNaN(row.Pull) {
			r := roundingOf(q)
			cells[4], cells[5] = r.scaled(r.digits(row.value)), chart.Minus(Sprintf("%+.1f", row.Pull))
		}
		t.Rows = append(t.Rows, cells[:len(t.Header)])
	}
	return t
}

func (r *Report) predictedFigure(panels []predictedPanel, tested bool) chart.Figure {
	styles := lists.Map(panels, func(p predictedPanel) style { return r.styleOf(p.system, p.group) })
	grid := chart.Grid{Columns: 3, Width: 210, Height: 170, Left: 52, Bottom: 38, Top: 32, Legend: harmonise(styles).keys("prediction", chart.Blue, posteriorLine)}
	makeRoom(&grid, styles)
	if tested {
		grid.Legend = append(grid.Legend, chart.Explain("held out", points(nil, nil, nil, nil, chart.Ink)...))
	}
	return grid.Figure(len(panels), func(i int) chart.Drawer { return panels[i].drawer(styles[i]) })
}

func (p predictedPanel) drawer(s style) chart.Drawer {
	rows := slices.Clone(p.rows)
	lists.SortBy(rows, func(row predictedRow) float64 { return row.x })
	var (
		x, values, low, high, pulls []float64
		bands                       []calibrate.Band
	)
	for _, row := range lists.Pick(rows, spaced(len(rows), maxGroupPoints)) {
		x, bands, pulls = append(x, row.x), append(bands, row.band), append(pulls, row.Pull)
		values, low, high = append(values, row.value), append(low, row.value-row.sigma), append(high, row.value+row.sigma)
	}
	q05, medians, q95 := s.ends(bands)
	main := &chart.Panel{
		Title: p.title(s),
		X:     ranged(scaled(chart.Axis{Label: label.Literal(p.variable), Log: geometric(x)}, s.X).Covering(x), s.X),
		Y:     ranged(scaled(chart.Axis{Log: geometric(medians)}, s.Y).Covering(q05, q95, values, low, high), s.Y),
	}
	if main.Add(s.ribbons(x, nil, bands)...); !slices.ContainsFunc(values, numeric.Finite) {
		return main
	}
	strip := pullPanel(main.X, x, pulls)
	main.Add(points(x, values, low, high, chart.Ink)...)
	main.X.Show, main.X.Label = chart.TicksOnly, ""
	return chart.Stack{Main: main, Strip: strip}
}
