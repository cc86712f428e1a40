package table

import (
	"math"
	"regexp"
	"slices"

	"github.com/emucal/emucal/internal/fault"
)

var summaryLabel = regexp.MustCompile(`(?i)^(?:(?:grand )?totals?|sum|(mean|average)):?$`)

// checkLastRow refuses the row of sums or means that a spreadsheet puts under a
// table. A measurement named "total" is not one, since its error is no plain sum.
func (s *sheet) checkLastRow() error {
	last := s.rows.last()
	isPlain := func(cell string) bool { return !math.IsNaN(numberOrNaN(cell)) }
	label := slices.IndexFunc(last, func(cell string) bool { return !isValue(cell) })
	if label == absent || !summaryLabel.MatchString(last[label]) || len(last) > len(s.header) || !slices.ContainsFunc(last, isPlain) {
		return nil
	}
	sums, rows, line := make([]float64, len(last)), 0.0, 0
	_ = s.rows.each(func(r row) error { // whoever reads the rows reports their mistakes
		for j := range sums {
			sums[j] += orZero(numberOrNaN(r.cell(j)))
		}
		if !r.blank {
			rows, line = rows+1, r.line
		}
		return nil
	})
	if rows < 3 {
		return nil
	}
	divisor := 1.0
	if summaryLabel.FindStringSubmatch(last[label])[1] != "" {
		divisor = rows - 1
	}
	const rounding = 1e-3
	for j, cell := range last {
		if v := numberOrNaN(cell); isNumber(cell) && math.Abs((sums[j]-v)/divisor-v) > rounding*math.Abs(v) {
			return nil
		}
	}
	return fault.At(s.file, line, "the row %s only sums up the rows above it", quote(last[label])).
		WithFix("Remove it. If it is a measurement or a run of its own, give it another name.")
}
