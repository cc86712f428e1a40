package export

import (
	"io"
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/compare"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/results"
)

// Mixture writes equally weighted draws of the average over some models, as CSV: the model's name, and
// every parameter and derived number of any of them. One that a draw's model lacks is NaN.
//
// Each model gives draws in proportion to its probability, and as many as it can without any repeating.
func Mixture(w io.Writer, all []*results.Folder, factors []compare.Factor) (err error) {
	var names []string
	tables, total := make([]store.Table, len(all)), math.Inf(1)
	for k, f := range all {
		if _, tables[k], err = drawsAndDerived(f); err != nil {
			return err
		}
		for _, c := range tables[k].Columns {
			if _, isValue := c.Values.([]float64); isValue && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
		total = min(total, float64(tables[k].Rows())/factors[k].Probability)
	}
	out, heading := table.NewWriter(w), "model"
	for slices.Contains(names, heading) {
		heading += "_"
	}
	out.Text(heading).Text(names...).EndRow()
	for k, t := range tables {
		columns := make([][]float64, len(names))
		for j, name := range names {
			if columns[j] = slices.Repeat([]float64{math.NaN()}, t.Rows()); slices.Contains(t.Names(), name) {
				columns[j] = store.Values[float64](t, name)
			}
		}
		for _, i := range rng.New(0, "mixture", k).Perm(t.Rows())[:int(math.Round(total*factors[k].Probability))] {
			out.Text(factors[k].Model)
			for _, column := range columns {
				out.Numbers(column[i])
			}
			out.EndRow()
		}
	}
	return out.Flush()
}
