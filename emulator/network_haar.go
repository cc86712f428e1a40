package emulator

import (
	"math"
	"math/bits"
)

// haar is the orthonormal Haar basis for any number of values. Its first vector is
// constant. Each other one contrasts the two halves of a span, which are then split in turn.
type haar []span

// span covers the values [from, to). Its vector is left before middle, and right from there on.
type span struct {
	from, middle, to int
	left, right      float64
}

func newHaar(n int) haar {
	h := haar{{0, n, n, 1 / math.Sqrt(float64(n)), 0}}
	var split func(from, to int)
	split = func(from, to int) {
		if middle := (from + to) / 2; middle > from {
			a, b := float64(middle-from), float64(to-middle)
			h = append(h, span{from, middle, to, math.Sqrt(b / (a * (a + b))), -math.Sqrt(a / (b * (a + b)))})
			split(from, middle)
			split(middle, to)
		}
	}
	split(0, n)
	return h
}

// level numbers the scale of vector c, from 0 for the finest. The constant has its own, the last.
func (h haar) level(c int) int {
	if c == 0 {
		return bits.Len(uint(len(h) - 1))
	}
	return bits.Len(uint(h[c].to-h[c].from-1)) - 1
}

// transform stores the coefficients of the values at every stride-th place of dst. It overwrites the values.
func (h haar) transform(dst []float64, stride int, values []float64) {
	// Going backward meets the halves of a span before the span. Each leaves its sum in its first place.
	for c := len(h) - 1; c > 0; c-- {
		s := &h[c]
		dst[c*stride] = s.left*values[s.from] + s.right*values[s.middle]
		values[s.from] += values[s.middle]
	}
	dst[0] = h[0].left * values[0]
}

// sums stores for each vector the sum of some amounts over the steps that touch its span.
// Amount i belongs to the step from value i−1 to value i. The amounts are overwritten.
func (h haar) sums(dst, amounts []float64) {
	amounts[0] = 0
	for i := 1; i < len(h); i++ {
		amounts[i] += amounts[i-1]
	}
	for c, s := range h {
		dst[c] = amounts[min(s.to, len(h)-1)] - amounts[max(s.from-1, 0)]
	}
}
