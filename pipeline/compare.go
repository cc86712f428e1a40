package pipeline

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
)

// Comparison sets several results side by side.
type Comparison struct {
	*compare.Result
	// Findings name the results that failed a check of their own.
	Findings []calibrate.Finding `json:"findings"`
	// Page holds the overlaid corner plot and the tables.
	Page *report.Report `json:"-"`
}

// Compare compares two or more finished results, which it calls by the given names.
func Compare(names []string, all []*Results) (*Comparison, error) {
	c := &Comparison{Findings: []calibrate.Finding{}, Page: &report.Report{Title: "Comparison"}}
	models := make([]compare.Model, len(all))
	for i, r := range all {
		summary, err := r.Summary()
		if err != nil {
			return nil, err
		}
		posterior, err := r.reportPosterior(summary)
		if err != nil {
			return nil, err
		}
		if models[i], err = r.compared(summary); err != nil {
			return nil, err
		}
		posterior.Name, models[i].Name = names[i], names[i]
		c.Page.Posteriors = append(c.Page.Posteriors, posterior)
		if summary.Verdict == calibrate.Fail {
			c.Findings = append(c.Findings, calibrate.Finding{
				Level: calibrate.Warn, Code: "compared", Message: names[i] + " failed a check: " + summary.Findings[0].Message, Advice: "See its summary before relying on it.",
			})
		}
	}
	if c.Result = compare.Models(models...); c.Refused != "" {
		c.Findings = append(c.Findings, calibrate.Finding{Level: calibrate.Warn, Code: "refused", Message: "Bayes factors and averages are refused.", Advice: c.Refused})
	}
	c.Page.Comparison = c.tables()
	c.Page.Findings = reportFindings(c.Findings)
	return c, nil
}

func (r *Results) compared(summary *Summary) (compare.Model, error) {
	m := compare.Model{Data: map[string][2]float64{}}
	if summary.Sampler.Converged {
		m.Evidence = summary.LogEvidence
	}
	for _, s := range r.Systems {
		data, err := s.ErrorModel()
		if err != nil {
			return m, err
		}
		values, sigma := data.Values(), data.Sigma()
		for i, name := range data.Observables() {
			if _, taken := m.Data[name]; taken { // so that dividing the same data among systems changes nothing
				name = s.prefix() + name
			}
			m.Data[name] = [2]float64{values[i], sigma[i]}
		}
	}
	draws, err := r.Draws()
	if err != nil {
		return m, err
	}
	for j, name := range draws.Names {
		m.Quantities = append(m.Quantities, compare.Quantity{Name: name, Draws: mat.Col(nil, j, draws.Draws)})
	}
	if len(summary.Derived) == 0 {
		return m, nil
	}
	t, err := r.readTable(derivedFile)
	for _, q := range summary.Derived {
		if x := slices.DeleteFunc(store.Values[float64](t, q.Name), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); len(x) > 1 {
			m.Quantities = append(m.Quantities, compare.Quantity{Name: q.Name, Draws: x})
		}
	}
	return m, err
}

func (c *Comparison) tables() []report.Table {
	tables := []report.Table{{
		Caption: "Bayes factors against the best model, on the Jeffreys scale",
		Header:  []string{"model", "ln Z", "ln B", "evidence against", "probability"},
		Rows: lists.Map(c.Factors, func(f compare.Factor) []string {
			const plusMinus = "%.2f ± %.2f"
			return []string{
				f.Model, fmt.Sprintf(plusMinus, f.LogEvidence.Value, f.LogEvidence.Error), fmt.Sprintf(plusMinus, f.LogFactor.Value, f.LogFactor.Error),
				f.Strength, fmt.Sprintf("%.3f", f.Probability),
			}
		}),
	}, {
		Caption: "Shifts of the posterior means",
		Header:  []string{"quantity", "from", "to", "shift", "in σ", "sd ratio"},
		Rows: lists.Map(c.Shifts, func(s compare.Shift) []string {
			return []string{s.Quantity, s.From, s.To, fmt.Sprintf("%+.3g", s.Difference), fmt.Sprintf("%+.2f", s.Sigmas), fmt.Sprintf("%.2f", s.Width)}
		}),
	}, {
		Caption: "Averages over the models, weighted by their evidence",
		Header:  []string{"quantity", "median", "5%", "95%", "mean", "sd"},
		Rows: lists.Map(c.Averages, func(a compare.Average) []string {
			return append([]string{a.Name}, lists.Map([]float64{a.Median, a.Q05, a.Q95, a.Mean, a.SD}, report.Precise(a.Median, a.SD))...)
		}),
	}}
	return slices.DeleteFunc(tables, func(t report.Table) bool { return len(t.Rows) == 0 })
}
