package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/closure"
	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/calibrate/fit"
	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/pipeline/results"
)

// Table is text in rows, the first column naming the row.
type Table struct {
	Caption string
	Header  []string
	Rows    [][]string
}

// ConstraintTables returns what constrains each parameter and what each group adds, as text.
func ConstraintTables(c *sensitivity.Constraints) []Table {
	parameters := Table{
		Caption: "Information gained, and the observable that responds most to one posterior sd",
		Header:  []string{"parameter", "bits", "observable", "slope", "shift in σ"},
	}
	for j, name := range c.Parameters {
		own := slices.DeleteFunc(slices.Clone(c.Responses), func(r sensitivity.Response) bool { return r.Parameter != name })
		r := slices.MaxFunc(own, func(a, b sensitivity.Response) int { return cmp.Compare(math.Abs(a.Shift), math.Abs(b.Shift)) })
		parameters.Rows = append(parameters.Rows, []string{name, Sprintf("%.2f", c.Information[j]), r.Observable, Sprintf("%.3g", r.Slope), Sprintf("%+.2f", r.Shift)})
	}
	if c.Groups == nil {
		return []Table{parameters}
	}
	return []Table{parameters, groupsTable(c)}
}

func groupsTable(c *sensitivity.Constraints) Table {
	groups := Table{
		Caption: "Without each group: the bits lost over all parameters, and its χ² against the others' prediction",
		Header:  []string{"group", "bits lost", "most on", "χ²", "points", "p"},
	}
	for _, g := range c.Groups {
		groups.Rows = append(groups.Rows, []string{
			g.Name, Sprintf("%.2f", floats.Sum(g.Lost)), c.Parameters[floats.MaxIdx(g.Lost)],
			Sprintf("%.1f", g.Tension.Chi2), Sprintf("%.0f", g.Tension.DOF), Sprintf("%.2g", g.Tension.P),
		})
	}
	return groups
}

// ClosureTable returns the scores of one suite of a closure test, as text.
func ClosureTable(suite closure.Suite) Table {
	return Table{
		Caption: Sprintf("%d calibrations on %s", suite.Count, suite.Name),
		Header:  []string{"parameter", "in 50%", "in 90%", "bias", "scatter", "p"},
		Rows: lists.Map(suite.Scores, func(s closure.Score) []string {
			figures := lists.Map([]float64{s.Coverage50, s.Coverage90, s.Bias, s.Scatter}, func(v float64) string { return Sprintf("%.2f", v) })
			return slices.Concat([]string{s.Name}, figures, []string{Sprintf("%.2g", s.P)})
		}),
	}
}

const absent = "–"

// pointTable shows a best fit without intervals.
func pointTable(b *results.BestFit) Table {
	return Table{
		Caption: Sprintf("The %s, at ln L = %.2f", b.Estimator, b.LogLikelihood), Header: []string{"parameter", "best fit", "sd"},
		Rows: lists.Map(b.Parameters, func(e fit.Estimate) []string {
			switch {
			case e.OnBound:
				return []string{e.Name, Sprintf("%.4g", e.Value), "at bound"}
			case e.SD == nil:
				return []string{e.Name, Sprintf("%.4g", e.Value), absent}
			}
			show := Precise(e.Value-*e.SD, e.Value+*e.SD, *e.SD)
			return []string{e.Name, show(e.Value), show(*e.SD)}
		}),
	}
}

// FitTables returns the fit and, if it was checked, the coverage, as text.
func FitTables(b *results.BestFit) []Table {
	if b.NoIntervals {
		return []Table{pointTable(b)}
	}
	estimates := Table{
		Caption: Sprintf("The %s, at ln L = %.2f, with %.4g%% intervals", b.Estimator, b.LogLikelihood, 100*b.Level),
		Header:  append([]string{"parameter", "best fit", "sd"}, fit.Methods[:]...),
	}
	coverage := Table{
		Caption: Sprintf("Coverage in %d simulated data sets, ideally %.2f ± %.2f", b.Coverage, b.Level, math.Sqrt(b.Level*(1-b.Level)/float64(b.Coverage))),
		Header:  append([]string{"parameter"}, fit.Methods[:]...),
	}
	for _, e := range b.Parameters {
		show := Precise(e.Profile.Low, e.Profile.High, (e.Profile.High-e.Profile.Low)/3)
		row, covered := []string{e.Name, show(e.Value), absent}, []string{e.Name, absent, absent, absent}
		if e.OnBound {
			row[2] = "at bound"
		} else if e.SD != nil {
			row[2] = show(*e.SD)
		}
		for m, i := range e.Intervals() {
			if row = append(row, absent); i == nil {
				continue
			}
			if row[len(row)-1] = Sprintf("[%s, %s]", show(i.Low), show(i.High)); i.Coverage != nil {
				covered[1+m] = Sprintf("%.2f", *i.Coverage)
			}
		}
		estimates.Rows, coverage.Rows = append(estimates.Rows, row), append(coverage.Rows, covered)
	}
	if b.Coverage == 0 {
		return []Table{estimates}
	}
	return []Table{estimates, coverage}
}

// ComparisonTables returns the Bayes factors, the shifts and the averages, as text.
func ComparisonTables(c *results.Comparison) []Table {
	tables := []Table{{
		Caption: "Bayes factors against the best model, read on the Jeffreys scale less twice their error",
		Header:  []string{"model", "ln Z", "ln B", "evidence against", "probability"},
		Rows: lists.Map(c.Factors, func(f compare.Factor) []string {
			return []string{f.Model, Evidence(f.LogEvidence), Evidence(f.LogFactor), f.Strength, Sprintf("%.3f", f.Probability)}
		}),
	}, {
		Caption: "Shifts of the posterior means",
		Header:  []string{"quantity", "from", "to", "shift", "in σ", "sd ratio"},
		Rows: lists.Map(c.Shifts, func(s compare.Shift) []string {
			return []string{s.Quantity, s.From, s.To, Sprintf("%+.3g", s.Difference), Sprintf("%+.2f", s.Sigmas), Sprintf("%.2f", s.Width)}
		}),
	}, {
		Caption: "Averages over the models, weighted by their evidence",
		Header:  []string{"quantity", "median", "5%", "95%", "mean", "sd"},
		Rows: lists.Map(c.Averages, func(a compare.Average) []string {
			return append([]string{a.Name}, lists.Map([]float64{a.Median, a.Q05, a.Q95, a.Mean, a.SD}, Precise(a.Q05, a.Q95, a.SD))...)
		}),
	}, averagedPredictions(c.Predictions)}
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

// SobolTable lists each observable's leading parameters.
func SobolTable(sobol *results.Sobol) Table {
	const mostShown, leastTotal = 3, 0.01
	t := Table{
		Caption: "Sobol indices over the prior, for each observable's leading parameters (--json lists all)",
		Header:  []string{"observable", "parameter", "first", "total"},
	}
	d := len(sobol.Parameters)
	for own := range slices.Chunk(slices.Clone(sobol.Indices), d) {
		slices.SortStableFunc(own, func(a, b sensitivity.Index) int { return cmp.Compare(b.Total, a.Total) })
		for k, i := range own[:min(d, mostShown)] {
			if k == 0 || i.Total >= leastTotal {
				const plusMinus = "%.3f ± %.3f"
				t.Rows = append(t.Rows, []string{i.Observable, i.Parameter, Sprintf(plusMinus, i.First, i.FirstError), Sprintf(plusMinus, i.Total, i.TotalError)})
			}
		}
	}
	return t
}
