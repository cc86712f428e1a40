package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/internal/report/chart"
	"github.com/emucal/emucal/internal/report/label"
)

func (q Quantity) label() string { return label.Or(q.Label, q.Name) }

// rounding writes numbers to two digits of an uncertainty, with a common power
// of ten where they are very large or small.
type rounding struct{ power, decimals int }

func (q Quantity) rounding() rounding {
	size := max(math.Abs(q.Q05), math.Abs(q.Q95))
	if size == 0 || !finite(size) {
		return rounding{}
	}
	uncertainty := max(min(q.Q95-q.Median, q.Median-q.Q05), (q.Q95-q.Q05)/100)
	if !(uncertainty > 0) {
		uncertainty = size / 100
	}
	var r rounding
	if size < 1e-3 || size >= 1e5 {
		r.power = chart.Exponent(size)
	}
	r.decimals = min(15, max(0, r.power-chart.Exponent(uncertainty)+1))
	return r
}

func (r rounding) digits(v float64) string {
	v /= math.Pow10(r.power)
	if math.Abs(v) < 0.5*math.Pow10(-r.decimals) {
		v = 0 // never −0.00
	}
	return chart.Minus(strconv.FormatFloat(v, 'f', r.decimals, 64))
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

// estimate is the label of the median with its distances to the 90% interval's ends.
func (q Quantity) estimate() string {
	r := q.rounding()
	return r.scaled(fmt.Sprintf("%s^{+%s}_{−%s}", r.digits(q.Median), r.digits(q.Q95-q.Median), r.digits(q.Median-q.Q05)))
}

func (q Quantity) median() string { return q.rounding().scaled(q.rounding().digits(q.Median)) }

func (q Quantity) interval() string {
	r := q.rounding()
	if r.power != 0 {
		return r.scaled(r.digits(q.Q05) + ", " + r.digits(q.Q95))
	}
	return "[" + r.digits(q.Q05) + ", " + r.digits(q.Q95) + "]"
}

func (q Quantity) moments() string {
	r := q.rounding()
	return r.scaled(r.digits(q.Mean) + " ± " + r.digits(q.SD))
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// generate returns f(0), …, f(n−1).
func generate[T any](n int, f func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}

// counting returns n consecutive numbers.
func counting(first, n int) []float64 {
	return generate(n, func(i int) float64 { return float64(first + i) })
}

// spaced returns at most limit indices, spread evenly from 0 to n−1.
func spaced(n, limit int) []int {
	k := min(n, limit)
	return generate(k, func(i int) int { return i * (n - 1) / max(1, k-1) })
}

// highest returns, in their own order, the at most limit indices below n with the highest scores.
func highest(n, limit int, score func(i int) float64) []int {
	scores, order := generate(n, score), spaced(n, n)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return slices.Sorted(slices.Values(order[:min(n, limit)]))
}

// spacedAndHighest thins n indices to an even sample, without losing the most notable.
func spacedAndHighest(n, sample, notable int, score func(i int) float64) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(spaced(n, sample), highest(n, notable, score)...))))
}

// sortedFinite returns the finite values in increasing order.
func sortedFinite(values []float64) []float64 {
	kept := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	slices.Sort(kept)
	return kept
}

// histogram returns the outline of the density of values in equal bins from low
// to high. Values beyond the ends are counted in the end bins.
func histogram(values []float64, low, high float64, bins int) (x, y []float64) {
	width, density := (high-low)/float64(bins), make([]float64, bins)
	for _, v := range values {
		if finite(v) {
			density[int(min(float64(bins-1), max(0, (v-low)/width)))] += 1 / (width * float64(len(values)))
		}
	}
	for i, d := range density {
		x, y = append(x, low+float64(i)*width, low+float64(i+1)*width), append(y, d, d)
	}
	return x, y
}

// only is the sentence that tells a reader what was left out, if anything was.
func only(shown, total int, which string) string {
	if shown >= total {
		return ""
	}
	return fmt.Sprintf(" Shown are %d of the %d %s.", shown, total, which)
}
