package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

// table is a [Table] whose header and cells are labels.
type table Table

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
	if len(r.Posteriors) > 1 {
		t := &table{Caption: "Medians and central 90% intervals", Header: []string{"Parameter"}}
		t.Header = append(t.Header, lists.Map(r.Posteriors, func(p Posterior) string { return label.Literal(p.Name) })...)
		for _, v := range variables {
			t.Rows = append(t.Rows, append([]string{v.label()}, lists.Map(v.layers, func(l *layer) string {
				if l == nil {
					return ""
				}
				return l.median() + "  " + l.interval()
			})...))
		}
		return t
	}
	t := &table{Caption: "Results", Header: []string{"Parameter", "Name", "Prior", "Median", "90% interval", "Mean ± sd", "ESS", "R-hat"}}
	add := func(q Quantity, prior string) {
		ess, rhat := "", ""
		if q.ESS > 0 {
			ess, rhat = fmt.Sprintf("%.0f", q.ESS), fmt.Sprintf("%.3f", q.Rhat)
		}
		t.Rows = append(t.Rows, []string{q.label(), label.Literal(q.Name), label.Literal(prior), q.median(), q.interval(), q.moments(), ess, rhat})
	}
	for _, v := range variables {
		add(v.Quantity, v.PriorText)
	}
	for _, q := range r.Derived {
		add(q, "derived")
	}
	if !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[0] != row[1] }) {
		t.Header = slices.Delete(t.Header, 1, 2)
		t.Rows = lists.Map(t.Rows, func(row []string) []string { return slices.Delete(row, 1, 2) })
	}
	return t
}

func (d *Data) pullsTable(rows []int) *table {
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(math.Abs(d.Pulls[b]), math.Abs(d.Pulls[a])) })
	return &table{Caption: "The largest pulls", Header: []string{"Observable", "Data", "Prediction", "Pull"}, Rows: lists.Map(rows, func(i int) []string {
		value, sigma := d.Values[i], d.Sigma[i]
		datum := Quantity{Mean: value, SD: sigma, Median: value, Q05: value - sigma, Q95: value + sigma}
		r := datum.rounding()
		return []string{label.Literal(d.Observables[i]), datum.moments(), r.scaled(r.digits(d.Posterior.Median[i])), chart.Minus(fmt.Sprintf("%+.1f", d.Pulls[i]))}
	})}
}

// latex returns the results as a tabular that needs no package: each quantity's
// median with its 90% interval, and for a single posterior its mean and spread.
func (r *Report) latex(variables []*variable) []byte {
	header, rows := []string{"Parameter"}, [][]string(nil)
	if len(r.Posteriors) == 1 {
		header = append(header, `Median, 90\% interval`, `Mean $\pm$ s.d.`)
		for _, q := range append(lists.Map(variables, func(v *variable) Quantity { return v.Quantity }), r.Derived...) {
			rows = append(rows, []string{q.label(), q.estimate(), q.moments()})
		}
	} else {
		header = append(header, lists.Map(r.Posteriors, func(p Posterior) string { return label.LaTeX(label.Literal(p.Name)) })...)
		for _, v := range variables {
			rows = append(rows, append([]string{v.label()}, lists.Map(v.layers, func(l *layer) string {
				if l == nil {
					return ""
				}
				return l.estimate()
			})...))
		}
	}
	lines := []string{
		"% Posterior medians, with the distances to the ends of the central 90% intervals.",
		`{\renewcommand{\arraystretch}{1.3}`,
		`\begin{tabular}{l` + strings.Repeat("c", len(header)-1) + "}",
		`\hline`, strings.Join(header, " & ") + ` \\`, `\hline`,
	}
	for _, row := range rows {
		lines = append(lines, strings.Join(lists.Map(row, label.LaTeX), " & ")+` \\`)
	}
	return []byte(strings.Join(append(lines, `\hline`, `\end{tabular}}`, ""), "\n"))
}
