package report

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

// table is a [Table] whose header and cells are labels.
type table Table

// longText is the number of characters beyond which a cell's text may be broken into lines.
const longText = 14

// breakable reports whether a cell may be broken into lines. Numbers never are.
func breakable(cell string) bool {
	text := label.Text(cell)
	return utf8.RuneCountInString(text) > longText && strings.Trim(text, "0123456789.e+−±×()[], ") != ""
}

// Width estimates, in pixels, the least width at which the columns fit side by side.
// With less room, the page lists each row's cells under their headings.
func (t *table) Width() (width int) {
	const character, padding = 9, 16
	for j := range t.Header {
		widest := 0
		for _, row := range append([][]string{t.Header}, t.Rows...) {
			if breakable(row[j]) {
				widest = max(widest, longText)
			} else {
				widest = max(widest, utf8.RuneCountInString(label.Text(row[j])))
			}
		}
		width += widest*character + padding
	}
	return width
}

// tableBlock sets a table of plain text like the page's own: a parameter that names
// a row gets its label, and numbers get a minus sign in place of a hyphen.
func (r *Report) tableBlock(t Table) *block {
	cell := func(text string) string {
		if strings.Trim(text, "0123456789.e+-±[], ") == "" {
			text = strings.ReplaceAll(text, "-", "−")
		}
		return label.Literal(text)
	}
	rows := lists.Map(t.Rows, func(row []string) []string { return append(r.labels(row[:1]), lists.Map(row[1:], cell)...) })
	return &block{Table: &table{t.Caption, lists.Map(t.Header, label.Literal), rows}}
}

// resultsTable lists parameters and derived quantities, or sets several posteriors side by side.
func (r *Report) resultsTable(variables []*variable) *table {
	if len(r.posteriors) > 1 {
		t := &table{Caption: "Medians and central 90% intervals", Header: []string{"Parameter"}}
		t.Header = append(t.Header, lists.Map(r.posteriors, func(p posterior) string { return label.Literal(p.name) })...)
		for _, v := range variables {
			t.Rows = append(t.Rows, append([]string{labelOf(v.Summary)}, lists.Map(v.layers, func(l *layer) string {
				if l == nil {
					return ""
				}
				return median(l.Summary) + " " + interval(l.Summary)
			})...))
		}
		return t
	}
	t := &table{Header: []string{"Parameter", "Median", "90% interval", "Mean ± sd", "ESS", "R-hat", "Prior", "Name"}}
	add := func(q calibrate.Summary, prior string) {
		ess, rhat := "", ""
		if q.ESS != 0 {
			ess, rhat = Sprintf("%.0f", q.ESS), Sprintf("%.3f", q.Rhat)
		}
		t.Rows = append(t.Rows, []string{labelOf(q), median(q), interval(q), moments(q), ess, rhat, label.Literal(prior), label.Literal(q.Name)})
	}
	for _, v := range variables {
		add(v.Summary, v.priorText)
	}
	for _, q := range r.Derived {
		add(q.Summary, "derived")
	}
	if name := len(t.Header) - 1; !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[0] != row[name] }) {
		t.Header = t.Header[:name]
		t.Rows = lists.Map(t.Rows, func(row []string) []string { return row[:name] })
	}
	return t
}

func pullsTable(all []observable) *table {
	const shown = 5
	all = slices.Clone(all)
	lists.SortBy(all, func(o observable) float64 { return -math.Abs(o.Pull) })
	return &table{Caption: "The largest pulls", Header: []string{"Observable", "Data", "Prediction", "Pull"}, Rows: lists.Map(all[:shown], func(o observable) []string {
		datum := calibrate.Summary{Mean: o.Value, SD: o.Sigma, Median: o.Value, Q05: o.Value - o.Sigma, Q95: o.Value + o.Sigma}
		r := roundingOf(datum)
		return []string{label.Literal(o.Name), moments(datum), r.scaled(r.digits(o.Posterior.Median)), chart.Minus(Sprintf("%+.1f", o.Pull))}
	})}
}

// latex returns the results as a tabular that needs no package: each quantity's
// median with its 90% interval, and for a single posterior its mean and spread.
func (r *Report) latex(variables []*variable) []byte {
	header, rows := []string{"Parameter"}, [][]string(nil)
	if len(r.posteriors) == 1 {
		header = append(header, `Median, 90\% interval`, `Mean $\pm$ s.d.`)
		for _, q := range slices.Concat(
			lists.Map(variables, func(v *variable) calibrate.Summary { return v.Summary }),
			lists.Map(r.Derived, func(q calibrate.Quantity) calibrate.Summary { return q.Summary }),
		) {
			rows = append(rows, []string{labelOf(q), estimate(q), moments(q)})
		}
	} else {
		header = append(header, lists.Map(r.posteriors, func(p posterior) string { return label.LaTeX(label.Literal(p.name)) })...)
		for _, v := range variables {
			rows = append(rows, append([]string{labelOf(v.Summary)}, lists.Map(v.layers, func(l *layer) string {
				if l == nil {
					return ""
				}
				return estimate(l.Summary)
			})...))
		}
	}
	lines := []string{
		"% Posterior medians, with their central 90% intervals.",
		`{\renewcommand{\arraystretch}{1.3}`,
		`\begin{tabular}{l` + strings.Repeat("c", len(header)-1) + "}",
		`\hline`, strings.Join(header, " & ") + ` \\`, `\hline`,
	}
	for _, row := range rows {
		lines = append(lines, strings.Join(lists.Map(row, label.LaTeX), " & ")+` \\`)
	}
	return []byte(strings.Join(append(lines, `\hline`, `\end{tabular}}`, ""), "\n"))
}
