package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/results"
)

// Extras are the optional columns of a table of [Bands].
type Extras struct {
	// Levels are those of further central intervals.
	Levels []float64
	// Thresholds has one for each row, which may be NaN, or is nil.
	Thresholds []float64
}

// Thresholds returns the numbers in the rows' column `threshold`, with a default for the rows that have none. It is nil if there is neither.
func Thresholds(rows results.Rows, otherwise float64) ([]float64, error) {
	thresholds := slices.Repeat([]float64{otherwise}, len(rows.Observables))
	for i, cell := range rows.Column("threshold") {
		if value, err := strconv.ParseFloat(cell, 64); err == nil {
			thresholds[i] = value
		} else if cell != "" {
			return nil, fault.At(rows.Files[i], rows.Lines[i], "the threshold %q is not a number", cell).WithFix("Write it with a decimal point.")
		}
	}
	if !slices.ContainsFunc(thresholds, numeric.Finite) {
		return nil, nil
	}
	return thresholds, nil
}

// Bands returns the rows' own columns, then mean, sd, q05, q50 and q95, then the extras, and pull if any row has a value.
// An own column that has one of those names gets given_ in front.
func Bands(rows results.Rows, summaries []predict.Summary, draws *mat.Dense, extras Extras) (t store.Table) {
	figures := store.FromRows(summaries, "")
	for _, name := range []string{"mean", "sd", "q05", "q50", "q95"} {
		t.Add(name, store.Values[float64](figures, name))
	}
	for _, level := range extras.Levels {
		for _, p := range []float64{(1 - level) / 2, (1 + level) / 2} {
			if name := quantileName(p); !slices.Contains(t.Names(), name) {
				t.Add(name, slices.Concat(predict.Quantiles(draws, p)...))
			}
		}
	}
	if extras.Thresholds != nil {
		t.Add("p_above", predict.Above(draws, extras.Thresholds))
	}
	if slices.ContainsFunc(rows.Values, numeric.Finite) {
		t.Add("pull", store.Values[float64](figures, "pull"))
	}
	own := lists.Generate(len(rows.Header), func(j int) store.Column {
		c := store.Column{Name: rows.Header[j], Values: lists.Map(rows.Cells, func(cells []string) string { return cells[j] })}
		if slices.Contains(t.Names(), c.Name) {
			c.Name = "given_" + c.Name
		}
		return c
	})
	return store.Table{Columns: append(own, t.Columns...)}
}

// quantileName gives a probability in percent, as in q05, q16 and q02.5.
func quantileName(p float64) string {
	return "q" + strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%07.4f", 100*p), "0"), ".")
}

// JointDraws returns a table with a row for each draw: the parameters, and then a column for each of the rows.
func JointDraws(rows results.Rows, p *calibrate.Prediction, draws *mat.Dense) (t store.Table) {
	t.AddMatrix(p.Parameters, p.Points)
	t.AddMatrix(rows.Names(), draws)
	return t
}

// Write writes such a table in the format csv or arrow. In CSV a figure that a row lacks is empty,
// and in Arrow a column of text that holds only numbers becomes one of numbers.
func Write(w io.Writer, t store.Table, format string) error {
	if format == "arrow" {
		return store.Encode(w, store.Table{Columns: lists.Map(t.Columns, typed)})
	}
	return writeCSV(w, t, "")
}

func typed(c store.Column) store.Column {
	cells, convertible := c.Values.([]string)
	numbers := lists.Map(cells, func(cell string) float64 {
		value, err := strconv.ParseFloat(cmp.Or(cell, "NaN"), 64)
		convertible = convertible && err == nil
		return value
	})
	if convertible {
		c.Values = numbers
	}
	return c
}
