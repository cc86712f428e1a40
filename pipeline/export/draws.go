// Package export writes results in the forms that other programs read.
package export

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/results"
)

// Tables lists the tables of [Table], the default first.
var Tables = []string{"draws", "curves", "predictive", "predictions"}

// Table loads one of the [Tables], and returns a function that writes it in the
// format csv or arrow. The system matters only to the table predictive.
func Table(f *results.Folder, name, system, format string) (write func(io.Writer) error, err error) {
	t, err := load(f, name, system)
	if format == "arrow" {
		return func(w io.Writer) error { return store.Encode(w, t) }, err
	}
	return func(w io.Writer) error { return writeCSV(w, t, "NaN") }, err
}

func load(f *results.Folder, name, system string) (store.Table, error) {
	switch name {
	case "draws":
		_, t, err := drawsAndDerived(f)
		return t, err
	case "curves":
		if f.Has(results.ChecksFile.Name) && !f.Has(results.CurvesFile.Name) {
			return store.Table{}, fault.At(f.Dir(), 0, "the workflow has no derived curve").WithFix("Give a quantity under `derived:` an `over:`.")
		}
		return f.Table(results.CurvesFile.Name)
	case "predictions":
		if len(f.Workflow.PredictedFiles()) == 0 {
			return store.Table{}, fault.At(f.Dir(), 0, "the workflow has no `predict:`").WithFix("`emucal predict --posterior` predicts any rows.")
		}
		t, err := f.Table(results.PredictionsFile.Name)
		t.Columns = slices.DeleteFunc(t.Columns, func(c store.Column) bool { _, isList := c.Values.([][]float64); return isList })
		return t, err
	case "predictive":
		s, err := f.System(system)
		if err != nil {
			return store.Table{}, err
		}
		return f.Table(results.PredictiveFile.Of(s.Name).Name)
	}
	return store.Table{}, fault.At("--table", 0, "there is no table %q", name).WithFix("The tables are %s.", strings.Join(Tables, ", "))
}

// drawsAndDerived returns the draws, and their table with the derived quantities after the parameters.
func drawsAndDerived(f *results.Folder) (*results.Draws, store.Table, error) {
	draws, errDraws := f.Draws()
	derived, err := results.Optional(f, results.DerivedFile)
	if err = cmp.Or(errDraws, err); err != nil {
		return nil, store.Table{}, err
	}
	t := results.DrawsTable(results.Matrix{Names: draws.Names, Values: draws.Draws}, draws.Chains)
	t.AddMatrix(derived.Names, derived.Values)
	return draws, t, nil
}

// writeCSV writes the text missing in place of NaN.
func writeCSV(w io.Writer, t store.Table, missing string) error {
	out := table.NewWriter(w)
	out.Text(t.Names()...).EndRow()
	for i := range t.Rows() {
		for _, c := range t.Columns {
			switch values := c.Values.(type) {
			case []float64:
				if math.IsNaN(values[i]) {
					out.Text(missing)
				} else {
					out.Numbers(values[i])
				}
			case []int64:
				out.Ints(int(values[i]))
			case []string:
				out.Cell(values[i])
			}
		}
		out.EndRow()
	}
	return out.Flush()
}
