package extract

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/table"
)

var counterName = regexp.MustCompile(`(?i)^([ijn]|it|iter(ation)?|n?step|cycle|index|row)$`)

// Coordinate looks in the table that [Column] reads for the column along which its
// rows are laid out, and returns its heading or number, and its values. That is the
// first monotonic column that is named like a coordinate, is evenly spaced, or
// precedes the values. Columns that count the rows, or are among the outputs, are none.
func Coordinate(text, values, errors string, outputs []string) (name string, x []float64) {
	lines := strings.Split(text, "\n")
	rows, columns, err := tableRows(lines, values, errors, "")
	if err != nil || len(rows) < 2 {
		return "", nil
	}
	width := len(rows[0].cells)
	headings := make([]string, width)
	for i := rows[0].line - 2; i >= 0; i-- {
		if cells := split(strings.TrimLeft(lines[i], "#% \t")); len(cells) == width {
			headings = cells
			break
		}
	}
	mayPrecede := true
	for j, heading := range headings {
		number, named := strconv.Itoa(j+1), curve.NamesCoordinate(heading)
		if slices.Contains(columns, j) || !named && (slices.Contains(outputs, number) || place(outputs, heading) != noColumn && heading != "") {
			continue
		}
		x = make([]float64, len(rows))
		for i, r := range rows {
			x[i], _ = table.ParseNumber(r.cells[j])
		}
		switch step, even := evenStep(x); {
		case !curve.Monotonic(x) || counterName.MatchString(heading):
		case !named && even && step == 1:
			mayPrecede = false // this may itself be the coordinate, and the next an output
		case named || even || mayPrecede && j < columns[0]:
			if heading == "" {
				return number, x
			}
			return heading, x
		}
	}
	return "", nil
}

// evenStep returns the mean step of x, and whether all steps are that to within rounding.
func evenStep(x []float64) (float64, bool) {
	step := (x[len(x)-1] - x[0]) / float64(len(x)-1)
	for i := range x {
		if math.Abs(x[i]-x[0]-float64(i)*step) > 0.01*math.Abs(step) {
			return step, false
		}
	}
	return step, len(x) > 2
}
