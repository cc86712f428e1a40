package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/emucal/emucal/internal/numeric"
)

// Axis maps values to one side of a panel.
type Axis struct {
	Label     string
	Low, High float64
	Log       bool
	Whole     bool     // ticks only at whole numbers
	Names     []string // of the positions 0, 1, …, in place of numbers
	Show      Detail
	// Crowded is for panels that touch: numbers keep clear of the ends, and are
	// slanted on a short horizontal axis.
	Crowded bool
}

// Detail is how much of an axis is drawn.
type Detail int

// The details, from most to least.
const (
	Numbers Detail = iota
	TicksOnly
	Hidden
)

// Covering returns the axis with a range that holds all finite values, and a margin.
func (a Axis) Covering(sets ...[]float64) Axis {
	const margin = 0.06
	low, high := math.Inf(1), math.Inf(-1)
	for _, values := range sets {
		for _, v := range values {
			if t := a.transform(v); numeric.Finite(t) {
				low, high = min(low, t), max(high, t)
			}
		}
	}
	if low > high {
		low, high = 0, 1
	}
	pad := margin * (high - low)
	// Below this, neighbouring ticks would round to one number.
	if size := max(math.Abs(low), math.Abs(high)); pad <= 1e-14*size {
		pad = margin * size
		if size == 0 {
			pad = 1
		}
	}
	a.Low, a.High = a.inverse(low-pad), a.inverse(high+pad)
	return a
}

// Categories returns an axis with a named slot at each of 0, 1, ….
func Categories(names []string) Axis {
	return Axis{Low: -0.5, High: float64(len(names)) - 0.5, Names: names}
}

func (a Axis) transform(v float64) float64 {
	if a.Log {
		return math.Log10(max(v, 0))
	}
	return v
}

func (a Axis) inverse(t float64) float64 {
	if a.Log {
		return math.Pow(10, t)
	}
	return t
}

// ToUnit maps Low to 0 and High to 1.
func (a Axis) ToUnit(v float64) float64 {
	low := a.transform(a.Low)
	return (a.transform(v) - low) / (a.transform(a.High) - low)
}

// FromUnit is the inverse of [Axis.ToUnit].
func (a Axis) FromUnit(u float64) float64 {
	low := a.transform(a.Low)
	return a.inverse(low + u*(a.transform(a.High)-low))
}

// Stretch is the derivative of [Axis.FromUnit] at the value v.
func (a Axis) Stretch(v float64) float64 {
	if a.Log {
		return v * math.Log(a.High/a.Low)
	}
	return a.High - a.Low
}

// ticks returns about the wanted number of labelled ticks, in unit coordinates.
// The library's tickers cannot be asked for a number, and print 1e-05.
func (a Axis) ticks(want int) []plot.Tick {
	var ticks []plot.Tick
	switch {
	case a.Names != nil:
		for i, name := range a.Names {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: name})
		}
	case !numeric.Finite(a.ToUnit(a.High)) || !numeric.Finite(a.High-a.Low):
	case a.Log && a.High/a.Low > 8:
		ticks = a.logTicks(want)
	default:
		ticks = a.linearTicks(want)
	}
	kept := ticks[:0]
	for _, t := range ticks {
		if t.Value = a.ToUnit(t.Value); t.Value > -1e-9 && t.Value < 1+1e-9 {
			t.Value = min(1, max(0, t.Value))
			kept = append(kept, t)
		}
	}
	return kept
}

// labelled returns the range within which ticks carry numbers.
func (a Axis) labelled() (low, high float64) {
	const clearance = 0.05
	if a.Crowded {
		return a.FromUnit(clearance), a.FromUnit(1 - clearance)
	}
	return a.FromUnit(-1e-9), a.FromUnit(1 + 1e-9)
}

// linearTicks takes the finest step of 1, 2 or 5 times a power of ten that gives
// no more than want ticks, as long as two remain.
func (a Axis) linearTicks(want int) []plot.Tick {
	low, high := a.labelled()
	var ticks []plot.Tick
	for power := math.Floor(math.Log10(high - low)); ; power-- {
		for _, digit := range []float64{10, 5, 2} {
			step := digit * math.Pow(10, power)
			first := math.Ceil(low / step)
			count := math.Floor(high/step) - first + 1
			if !numeric.Finite(count) || count > 100 || count > float64(want) && len(ticks) >= 2 || a.Whole && step < 1 {
				return ticks
			}
			ticks = nil
			for i := range int(count) {
				v := (first + float64(i)) * step
				ticks = append(ticks, plot.Tick{Value: v, Label: tickLabel(v, step, max(math.Abs(low), math.Abs(high)))})
			}
		}
	}
}

func (a Axis) logTicks(want int) []plot.Tick {
	low, high := a.labelled()
	decades := math.Log10(high / low)
	stride := int(math.Ceil(min(decades, 700) / float64(want)))
	var ticks []plot.Tick
	for power := int(math.Floor(math.Log10(a.Low))); power <= int(math.Ceil(math.Log10(a.High))); power++ {
		for digit := 1; digit <= 9 && (digit == 1 || decades < float64(want)+1); digit++ {
			t := plot.Tick{Value: float64(digit) * math.Pow10(power)}
			major := digit == 1 && power%stride == 0 || digit == 3 && decades < 2
			if major && t.Value >= low && t.Value <= high {
				t.Label = tickLabel(t.Value, t.Value, t.Value)
				if low < plainFrom || high >= plainTo {
					t.Label = scientific(t.Value, 0)
				}
			}
			ticks = append(ticks, t)
		}
	}
	return ticks
}

// Numbers of a size in this range are written without a power of ten.
const plainFrom, plainTo = 1e-3, 1e5

// tickLabel writes v to the precision of step, on an axis that reaches size.
func tickLabel(v, step, size float64) string {
	last := Exponent(step)
	switch {
	case v == 0:
		return "0"
	case size < plainFrom || size >= plainTo:
		return scientific(v, Exponent(v)-last)
	}
	return Minus(strconv.FormatFloat(v, 'f', max(0, -last), 64))
}

func scientific(v float64, decimals int) string {
	mantissa := strconv.FormatFloat(v/math.Pow10(Exponent(v)), 'f', max(0, decimals), 64)
	return strings.TrimPrefix(fmt.Sprintf("%s×10^{%d}", Minus(mantissa), Exponent(v)), "1×")
}

// Exponent returns the power of ten of a number's first digit.
func Exponent(v float64) int { return int(math.Floor(math.Log10(math.Abs(v)) + 1e-9)) }

// Minus replaces hyphens with minus signs.
func Minus(number string) string { return strings.ReplaceAll(number, "-", "−") }
