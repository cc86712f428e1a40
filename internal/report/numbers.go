package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

func labelOf(q calibrate.Summary) string { return label.Or(q.Label, q.Name) }

// undefined is shown in place of NaN.
const undefined = "undefined"

type undefinedNumber struct{}

func (undefinedNumber) Format(f fmt.State, _ rune) { fmt.Fprint(f, undefined) }

// Sprintf is [fmt.Sprintf], except that NaN is shown as "undefined".
func Sprintf(format string, args ...any) string {
	text := fmt.Sprintf(format, lists.Map(args, func(arg any) any {
		if v, ok := arg.(float64); ok && math.IsNaN(v) {
			return undefinedNumber{}
		}
		return arg
	})...)
	return strings.ReplaceAll(text, undefined+"%", undefined)
}

// spansDecades reports whether one end of an interval is over 100 times the other.
// No common number of decimals suits both, so each number gets its own power of ten.
func spansDecades(low, high float64) bool {
	const ratio = 100
	return low > 0 && high > ratio*low || high < 0 && low < ratio*high
}

// rounding writes numbers to two digits of an uncertainty, with a common power
// of ten where they are very large or small.
type rounding struct {
	power, decimals int
	separately      bool // two significant digits of each number instead
}

func roundingOf(q calibrate.Summary) rounding {
	size := max(math.Abs(q.Q05), math.Abs(q.Q95))
	if spansDecades(q.Q05, q.Q95) {
		return rounding{separately: true}
	}
	uncertainty := max(min(q.Q95-q.Median, q.Median-q.Q05), (q.Q95-q.Q05)/100)
	if !(uncertainty > 0) {
		uncertainty = size / 100
	}
	if q.Q05 > 0 || q.Q95 < 0 { // neither end may be rounded to zero
		uncertainty = min(uncertainty, 10*math.Abs(q.Q05), 10*math.Abs(q.Q95))
	}
	return roundingTo(size, uncertainty)
}

func roundingTo(size, uncertainty float64) (r rounding) {
	if size == 0 || !numeric.Finite(size) {
		return r
	}
	if size < 1e-3 || size >= 1e5 {
		r.power = chart.Exponent(size)
	}
	r.decimals = min(15, max(0, r.power-chart.Exponent(uncertainty)+1))
	return r
}

func (r rounding) digits(v float64) string {
	if math.IsNaN(v) {
		return undefined
	}
	if r.separately {
		return twoDigits(v)
	}
	v /= math.Pow10(r.power)
	if math.Abs(v) < 0.5*math.Pow10(-r.decimals) {
		v = 0 // never −0.00
	}
	return chart.Minus(strconv.FormatFloat(v, 'f', r.decimals, 64))
}

// twoDigits is the label of v with two significant digits.
func twoDigits(v float64) string {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'e', 1, 64), 64) // so that 9.99 has the exponent of 10
	r := roundingTo(math.Abs(v), math.Abs(v))
	return r.scaled(r.digits(v))
}

// scaled returns the label of digits times the power of ten.
func (r rounding) scaled(digits string) string {
	if r.power == 0 {
		return digits
	}
	if strings.Contains(digits, " ") {
		digits = "(" + digits + ")"
	}
	return fmt.Sprintf("%s×10^{%d}", digits, r.power)
}

// estimate is the label of the median with its distances to the 90% interval's ends,
// or with the ends themselves where a distance would hide one.
func estimate(q calibrate.Summary) string {
	if math.IsNaN(q.Median) {
		return undefined
	}
	r := roundingOf(q)
	if r.separately {
		return median(q) + " " + interval(q)
	}
	return r.scaled(fmt.Sprintf("%s^{+%s}_{−%s}", r.digits(q.Median), r.digits(q.Q95-q.Median), r.digits(q.Median-q.Q05)))
}

func median(q calibrate.Summary) string { return roundingOf(q).scaled(roundingOf(q).digits(q.Median)) }

func interval(q calibrate.Summary) string {
	r := roundingOf(q)
	if r.power != 0 {
		return r.scaled(r.digits(q.Q05) + ", " + r.digits(q.Q95))
	}
	return "[" + r.digits(q.Q05) + ", " + r.digits(q.Q95) + "]"
}

func moments(q calibrate.Summary) string {
	r := roundingOf(q)
	return r.scaled(r.digits(q.Mean) + " ± " + r.digits(q.SD))
}

// Precise returns a format that shows the numbers of a quantity to the third digit of
// its spread, and never rounds an end of its interval to zero.
func Precise(low, high, spread float64) func(float64) string {
	const (
		digits        = 3
		mostDecimals  = 7
		largestPlain  = 1e7
		mostPrecision = 16
	)
	if spansDecades(low, high) {
		return func(x float64) string { return Sprintf("%.*e", digits-1, x) }
	}
	if high > low { // a long tail can make an sd far wider than the interval
		spread = min(spread, high-low)
	}
	if !(spread > 0) || math.IsInf(spread, 0) {
		return func(x float64) string { return Sprintf("%.6g", x) }
	}
	decimals := digits - 1 - int(math.Floor(math.Log10(spread)))
	if decimals <= mostDecimals && max(math.Abs(low), math.Abs(high), spread) < largestPlain {
		return func(x float64) string { return Sprintf("%.*f", max(0, decimals), x) }
	}
	return func(x float64) string {
		precision := decimals + int(math.Floor(math.Log10(max(math.Abs(x), spread))))
		return Sprintf("%.*e", min(max(0, precision), mostPrecision), x)
	}
}
