package analysis

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/results"
)

// Compare compares two or more finished results, which it calls by the given names.
func Compare(names []string, all []*results.Folder) (*results.Comparison, error) {
	c := &results.Comparison{Findings: []calibrate.Finding{}}
	models := make([]compare.Model, len(all))
	for i, f := range all {
		if j := slices.IndexFunc(all[:i], func(other *results.Folder) bool { return store.SameFile(f.Dir(), other.Dir()) }); j >= 0 {
			return nil, fault.At(f.Dir(), 0, "%s and %s are the same results", names[j], names[i]).
				WithFix("Give each workflow a folder of its own with `emucal run --out FOLDER`, and compare the folders.")
		}
		summary, err := f.Summary()
		if err == nil {
			models[i], err = compared(f, summary)
		}
		if err != nil {
			return nil, err
		}
		models[i].Name = names[i]
		for _, finding := range summary.Findings {
			if finding.Level != calibrate.Note {
				finding.Code, finding.Message = "compared", names[i]+": "+finding.Message
				c.Findings = append(c.Findings, finding)
			}
		}
	}
	if c.Result = compare.Models(models...); c.Refused != "" {
		c.Findings = append(c.Findings, calibrate.Finding{Level: calibrate.Warn, Code: "refused", Message: "Bayes factors and averages are refused.", Advice: c.Refused})
	}
	return c, nil
}

func compared(f *results.Folder, summary *results.Summary) (compare.Model, error) {
	m := compare.Model{Curves: summary.Curves, Data: map[string][2]float64{}}
	draws, errDraws := f.Draws()
	predicted, errPredicted := f.Predictions()
	derived, err := results.Optional(f, results.DerivedFile)
	if err = cmp.Or(errDraws, errPredicted, err, f.CompleteCurves(m.Curves)); err != nil {
		return m, err
	}
	if predicted != nil {
		for i, name := range predicted.Rows.Names() {
			if s := predicted.Summaries[i]; s.Defined > 0 {
				m.Predictions = append(m.Predictions, compare.Prediction{Name: name, Band: calibrate.Band{Q05: s.Q05, Median: s.Q50, Q95: s.Q95, Quantiles: predicted.Quantiles[i]}})
			}
		}
	}
	if draws.Converged {
		m.Evidence = summary.LogEvidence
	}
	for _, s := range f.Workflow.MeasuredSystems() {
		data, err := f.Data(s)
		if err != nil {
			return m, err
		}
		values, sigma := data.Values(), data.Sigma()
		for i, name := range data.Observables() {
			if _, taken := m.Data[name]; taken { // so that dividing the same data among systems changes nothing
				name = s.Prefix() + name
			}
			m.Data[name] = [2]float64{values[i], sigma[i]}
		}
	}
	for _, table := range []results.Matrix{{Names: draws.Names, Values: draws.Draws}, derived.Matrix} {
		for j, name := range table.Names {
			if x := numeric.KeepFinite(mat.Col(nil, j, table.Values)); len(x) > 1 {
				m.Quantities = append(m.Quantities, compare.Quantity{Name: name, Draws: x})
			}
		}
	}
	return m, nil
}
