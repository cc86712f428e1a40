package report

import (
	"fmt"
	"math"
	"strconv"
)

// Precise returns a format that shows a number near centre to the third digit of its spread.
func Precise(centre, spread float64) func(float64) string {
	const (
		digits        = 3
		mostDecimals  = 7
		largestPlain  = 1e7
		mostPrecision = 16
	)
	if spread <= 0 {
		return func(x float64) string { return fmt.Sprintf("%.6g", x) }
	}
	decimals := digits - 1 - int(math.Floor(math.Log10(spread)))
	if decimals <= mostDecimals && max(math.Abs(centre), spread) < largestPlain {
		return func(x float64) string { return strconv.FormatFloat(x, 'f', max(0, decimals), 64) }
	}
	return func(x float64) string {
		precision := decimals + int(math.Floor(math.Log10(max(math.Abs(x), spread))))
		return strconv.FormatFloat(x, 'e', min(precision, mostPrecision), 64)
	}
}
