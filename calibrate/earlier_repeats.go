package calibrate

import (
	"math"
	"strconv"
	"strings"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// checkNew refuses measurements that earlier data hold already, whatever their files and systems are called.
//
// Two independent measurements of one observable, written in steps of h, are equal by chance
// with a probability of at most h / √(2π(σ₁² + σ₂²)). Equal values are taken for copies if
// there are more than those chances explain, or if all the shared rows agree in their errors too.
func (d *Data) checkNew(earlier *Data) error {
	const rounding = 1e-9
	same := func(a, b float64) bool { return math.Abs(a-b) <= rounding*math.Abs(a) }
	place, sigma, sigmaBefore := lists.Places(earlier.observables), d.sigma(), earlier.sigma()
	_, groups := lists.Partition(d.groups)
	var (
		equal    []int
		expected float64
		copied   = true
	)
	for _, members := range groups {
		h := lastDigit(lists.Pick(d.values, members))
		for _, i := range members {
			if j, shared := place[d.observables[i]]; shared {
				expected += min(1, h/math.Sqrt(2*math.Pi)/math.Hypot(sigma[i], sigmaBefore[j]))
				if same(d.values[i], earlier.values[j]) {
					equal = append(equal, i)
				}
				copied = copied && same(d.values[i], earlier.values[j]) && same(sigma[i], sigmaBefore[j])
			}
		}
	}
	if equal == nil || !copied && check.Coincidence(len(equal), expected) {
		return nil
	}
	err := d.sortedRows().at(equal[0], "the earlier posterior already holds the measurement of %s, which would count twice",
		fault.List(lists.Pick(d.observables, equal)))
	return err.WithFix("Leave it out with data.select. If it is another measurement with the same value, fit both together under `systems:`.")
}

// lastDigit returns the finest decimal place, at most 1, that any of the values needs.
func lastDigit(values []float64) float64 {
	decimals := 0
	for _, v := range values {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(v, 'f', -1, 64), ".")
		decimals = max(decimals, len(fraction))
	}
	return math.Pow10(-decimals)
}
