package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

var (
	plainNotation = strings.NewReplacer("−", "-", "–", "-", "D", "e", "d", "e")
	// Fortran has no room for the letter before an exponent of three digits.
	bareExponent = regexp.MustCompile(`^([-+]?\d?\.\d+)([-+][1-3]\d\d)$`)
)

// ParseNumber reads a decimal number as programs print it and papers set it:
// 0.125E+01, Fortran's 1.5D-03 and 0.15-102, a typeset minus sign, nan and inf.
func ParseNumber(text string) (float64, error) {
	if v, ok := parseNumber(strings.TrimSpace(text)); ok {
		return v, nil
	}
	return 0, fmt.Errorf("%s is not a number", quote(text))
}

func parseNumber(text string) (float64, bool) {
	// Go's own 1_000 and 0x10 are more likely labels than numbers.
	if text == "" || strings.IndexByte(text, '_') >= 0 || strings.IndexByte(text, 'x') >= 0 {
		return 0, false
	}
	if v, err := strconv.ParseFloat(text, 64); err == nil {
		return v, true
	}
	if strings.EqualFold(text, "-nan") { // as C's printf writes it
		return math.NaN(), true
	}
	v, err := strconv.ParseFloat(plainNotation.Replace(text), 64)
	if err != nil {
		v, err = strconv.ParseFloat(bareExponent.ReplaceAllString(text, "${1}e$2"), 64)
	}
	return v, err == nil
}

// isMissing reports whether a cell is one of the usual ways to give no value.
func isMissing(cell string) bool {
	switch strings.ToLower(strings.TrimLeft(cell, "-–—−")) {
	case "", "na", "n/a", "<na>", "null", "none", "missing":
		return true
	}
	return isSpreadsheetError(cell)
}

func isSpreadsheetError(text string) bool {
	for _, code := range []string{"#N/A", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?"} {
		if strings.HasPrefix(text, code) {
			return true
		}
	}
	return false
}

// numberReader reads the numbers of one file, which may have decimal commas. It
// remembers enough to tell afterwards whether a comma could be a thousands mark.
type numberReader struct {
	point, comma cellAt // the first number with each
	// commaIsDecimal is set once a comma is known not to group thousands.
	commaIsDecimal bool
}

// cellAt is a cell and its line.
type cellAt struct {
	cell string
	line int
}

var groupedThousands = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2},\d{3}$`)

// read returns the number in a cell, or NaN if the cell is missing.
func (r *numberReader) read(cell string, line int) (float64, bool) {
	if strings.IndexByte(cell, ',') >= 0 {
		v, ok := parseNumber(strings.Replace(cell, ",", ".", 1))
		if ok && r.comma.cell == "" {
			r.comma = cellAt{cell, line}
		}
		r.commaIsDecimal = r.commaIsDecimal || ok && !groupedThousands.MatchString(cell)
		return v, ok
	}
	v, ok := parseNumber(cell)
	if !ok {
		return math.NaN(), isMissing(cell)
	}
	if r.point.cell == "" && strings.Contains(cell, ".") {
		r.point = cellAt{cell, line}
	}
	return v, true
}

// errorSigns are the ways to write ±, and the -+ that HEPData's CSV makes of +.
var errorSigns = strings.NewReplacer("±", "", "+/-", "", "+-", "", "-+", "-")

// readError is read for an error bar, which may be a percentage of value.
func (r *numberReader) readError(cell string, line int, value float64) (float64, bool) {
	cell = strings.TrimSpace(errorSigns.Replace(cell))
	if percent, ok := strings.CutSuffix(cell, "%"); ok {
		v, ok := r.read(strings.TrimSpace(percent), line)
		return v * value / 100, ok
	}
	return r.read(cell, line)
}

// check refuses a file whose numbers can be read in two ways.
func (r *numberReader) check(file string) error {
	const fix = "Write every number with a decimal point and without thousands marks."
	switch {
	case r.comma.cell == "":
		return nil
	case r.point.cell != "":
		return fault.At(file, r.comma.line, "%s has a comma, but %s on line %d has a point: one of them may mark thousands",
			quote(r.comma.cell), quote(r.point.cell), r.point.line).WithFix(fix)
	case !r.commaIsDecimal:
		return fault.At(file, r.comma.line, "the comma in %s may mark decimals or thousands", quote(r.comma.cell)).WithFix(fix)
	}
	return nil
}

// isValue reports whether a cell could stand in a column of numbers.
func isValue(cell string) bool {
	_, ok := new(numberReader).readError(cell, 0, 1)
	return ok
}

// numberOrNaN reads one cell by itself.
func numberOrNaN(cell string) float64 {
	if v, ok := new(numberReader).read(cell, 0); ok {
		return v
	}
	return math.NaN()
}

func notANumber(file string, line int, column, cell string) error {
	err := fault.At(file, line, "%s in column %s is not a number", quote(cell), quote(column))
	if strings.Contains(cell, ",") {
		return err.WithFix("Write numbers without thousands marks.")
	}
	return err
}

// quote shows a piece of a user's file in a message.
func quote(text string) string { return fmt.Sprintf("%.120q", text) }
