package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sensitivity"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report"
	"github.com/emucal/emucal/internal/store"
)

// Tables returns what constrains each parameter and what each group adds, as text.
func (c *Constraints) Tables() []report.Table {
	parameters := report.Table{
		Caption: "Information gained, and the observable that responds most to one posterior sd",
		Header:  []string{"parameter", "bits", "observable", "slope", "shift in σ"},
	}
	for j, name := range c.Parameters {
		own := slices.DeleteFunc(slices.Clone(c.Responses), func(r sensitivity.Response) bool { return r.Parameter != name })
		r := slices.MaxFunc(own, func(a, b sensitivity.Response) int { return cmp.Compare(math.Abs(a.Shift), math.Abs(b.Shift)) })
		parameters.Rows = append(parameters.Rows, []string{name, fmt.Sprintf("%.2f", c.Information[j]), r.Observable, fmt.Sprintf("%.3g", r.Slope), fmt.Sprintf("%+.2f", r.Shift)})
	}
	if c.Groups == nil {
		return []report.Table{parameters}
	}
	return []report.Table{parameters, c.groupsTable()}
}

func (c *Constraints) groupsTable() report.Table {
	groups := report.Table{
		Caption: "Without each group: the bits lost over all parameters, and its χ² against the others' prediction",
		Header:  []string{"group", "bits lost", "most on", "χ²", "points", "p"},
	}
	for _, g := range c.Groups {
		groups.Rows = append(groups.Rows, []string{
			g.Name, fmt.Sprintf("%.2f", floats.Sum(g.Lost)), c.Parameters[floats.MaxIdx(g.Lost)],
			fmt.Sprintf("%.1f", g.Tension.Chi2), fmt.Sprintf("%.0f", g.Tension.DOF), fmt.Sprintf("%.2g", g.Tension.P),
		})
	}
	return groups
}

func (r *Results) reportSensitivity(contents *report.Report) error {
	var (
		s report.Sensitivity
		c Constraints
	)
	t, errSobol := r.recall(sobolFile, &s.Parameters)
	_, err := r.recall(informationFile, &c)
	if d := len(s.Parameters); d > 0 {
		for names := range slices.Chunk(store.Values[string](t, "observable"), d) {
			s.Observables = append(s.Observables, names[0])
		}
		s.First = mat.NewDense(len(s.Observables), d, store.Values[float64](t, "first"))
		s.Total = mat.NewDense(len(s.Observables), d, store.Values[float64](t, "total"))
	}
	if c.Parameters != nil {
		s.Parameters, s.Information = c.Parameters, c.Information
	}
	if c.Groups != nil {
		s.Tables = []report.Table{c.groupsTable()}
		s.Groups = lists.Map(c.Groups, func(g sensitivity.Group) string { return g.Name })
		s.GroupInformation = mat.NewDense(len(c.Groups), len(c.Parameters), slices.Concat(lists.Map(c.Groups, func(g sensitivity.Group) []float64 { return g.Lost })...))
	}
	if s.Parameters != nil {
		contents.Sensitivity = &s
	}
	return cmp.Or(errSobol, err)
}
