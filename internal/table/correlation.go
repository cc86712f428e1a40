package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// correlationUnits are the diagonals by which a correlation matrix is known.
var correlationUnits = map[float64]string{1: "", 100: " in percent", 1000: " in per mille"}

// interpret compares the diagonal that each file gives with the errors of m, and
// turns correlations into covariances in place.
func (m *Measurements) interpret(matrix *mat.SymDense, origins []origin) ([]ColumnUse, error) {
	var uses []ColumnUse
	scales := slices.Repeat([]float64{1}, len(origins))
	replaced := map[string]bool{} // the data files whose errors a covariance replaces
	files, members := lists.Partition(lists.Map(origins, func(o origin) string { return o.file }))
	for f, file := range files {
		rows := members[f]
		part, diagonal := m.Subset(rows), lists.Map(rows, func(i int) float64 { return matrix.At(i, i) })
		use, isCorrelation, err := part.describeMatrix(origins[rows[0]], diagonal)
		if err != nil {
			return nil, err
		}
		uses = append(uses, ColumnUse{file, "matrix", use})
		for k, i := range rows {
			if replaced[m.Files[i]] = !isCorrelation; isCorrelation {
				scales[i] = m.Total(i) / math.Sqrt(diagonal[k])
			}
		}
	}
	for i, scale := range scales {
		for j := i; j < len(scales); j++ {
			matrix.SetSym(i, j, matrix.At(i, j)*scale*scales[j])
		}
	}
	columns := slices.Clone(m.Columns)
	for k, column := range columns {
		if m.errorLabels[column] && replaced[column.File] {
			columns[k].Use = "error; replaced by the covariance"
		}
	}
	return append(lists.Distinct(columns), uses...), nil
}

// describeMatrix tells from its diagonal what a matrix of all the observables is.
func (m *Measurements) describeMatrix(o origin, diagonal []float64) (use string, isCorrelation bool, err error) {
	total, sys := make([]float64, len(diagonal)), make([]float64, len(diagonal))
	for i := range total {
		total[i] = m.Total(i)
		for _, s := range m.Systematics {
			sys[i] = math.Hypot(sys[i], s.Errors[i])
		}
	}
	const rounding = 0.005
	nearest := math.Pow10(int(math.Round(math.Log10(diagonal[0]))))
	unit, isCorrelation := correlationUnits[nearest]
	for _, v := range diagonal {
		isCorrelation = isCorrelation && math.Abs(v/nearest-1) < rounding
	}
	fits := func(errors []float64) float64 { return agreement(errors, diagonal, totalTolerance) }
	const ownErrors = "Give the covariance of the whole error, or a data table with only the error that this matrix describes."
	switch {
	case !isCorrelation && strings.Contains(fold(o.title), "correlation") && !strings.Contains(fold(o.title), "covariance"):
		return "", false, fault.At(o.file, o.line, "%s is named as a correlation, but its diagonal is not 1, 100 or 1000", quote(o.title))
	case isCorrelation && m.CheckErrors() != nil:
		return "", false, fault.At(o.file, o.line, "the diagonal is %v throughout, so this is a correlation matrix, which needs the data's errors", diagonal[0]).
			WithFix("%v", m.CheckErrors())
	case isCorrelation && floats.Max(sys) == 0:
		return "correlation matrix" + unit + "; applied to the data's errors", true, nil
	case isCorrelation && fits(total) < 1:
		return "", false, fault.At(o.file, o.line, "the diagonal is %v throughout, so this is a correlation matrix, and it may be of the statistical or of the whole error", diagonal[0]).
			WithFix(ownErrors)
	case fits(total) > 0.5:
		return "covariance; agrees with the data's errors", false, nil
	case fits(m.Stat) > 0.5:
		return "", false, fault.At(o.file, o.line, "this is the covariance of the statistical error alone, so the data's systematic errors would be lost").WithFix(ownErrors)
	case fits(sys) > 0.5:
		return "", false, fault.At(o.file, o.line, "this is the covariance of the systematic errors alone, so the data's statistical error would be lost").WithFix(ownErrors)
	case m.CheckErrors() != nil:
		return "covariance", false, nil
	}
	for i, variance := range diagonal {
		total[i] = math.Sqrt(variance) / total[i]
	}
	return fmt.Sprintf("covariance; its errors are %.2g to %.2g times the data's", floats.Min(total), floats.Max(total)), false, nil
}
