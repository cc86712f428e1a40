package table

import (
	"cmp"
	"math"
	"regexp"

	"github.com/emucal/emucal/internal/fault"
)

type errorRole int

const (
	systematic errorRole = iota
	statistical
	ignored
)

var (
	statisticalLabel = regexp.MustCompile(`(?i)^stat(istic(s|al)?)?\.?([ ,_].*)?$`)
	totalLabel       = regexp.MustCompile(`(?i)^(tot(al)?\.?( (error|uncertainty))?|stat\.? ?\+ ?syst?\.?)$`)
)

// unlabelled is the label that HEPData's CSV gives an error without one.
const unlabelled = "error"

// errorRoles says what each label of a variable stands for. An error without a
// label, or a total, counts like `sigma` if it is the only one. A total next to
// both its statistical and its systematic parts would count them twice.
func errorRoles(v variable) map[string]errorRole {
	roles, count, totals := map[string]errorRole{}, map[errorRole]int{}, []string(nil)
	for _, b := range v.bins {
		for _, e := range b.errors {
			if _, seen := roles[e.label]; seen {
				continue
			}
			roles[e.label] = systematic
			if totalLabel.MatchString(e.label) {
				totals = append(totals, e.label)
				continue
			} else if statisticalLabel.MatchString(e.label) {
				roles[e.label] = statistical
			}
			count[roles[e.label]]++
		}
	}
	if _, ok := roles[unlabelled]; ok && len(roles) == 1 {
		roles[unlabelled] = statistical
	}
	for _, label := range totals {
		if roles[label] = ignored; count[statistical] == 0 || count[systematic] == 0 {
			for other := range roles {
				roles[other] = ignored
			}
			roles[label] = statistical
		}
	}
	return roles
}

func (d *datum) addErrors(errors []signedError, roles map[string]errorRole, numbers *numberReader) error {
	if len(errors) == 0 {
		d.stat = math.NaN()
	}
	taken := map[string]bool{}
	for _, e := range errors {
		plus, okPlus := numbers.readError(e.plus, d.line, d.value)
		minus, okMinus := numbers.readError(e.minus, d.line, d.value)
		if !okPlus || !okMinus {
			return fault.At(d.file, d.line, "the error %s has the sides %s and %s, which are not both numbers", quote(e.label), quote(e.plus), quote(e.minus))
		}
		switch size := symmetrise(plus, minus); roles[e.label] {
		case statistical:
			d.stat = math.Hypot(d.stat, size)
		case systematic:
			name, _ := sourceName(e.label)
			if name = identifier(name); taken[fold(name)] {
				return fault.At(d.file, d.line, "two errors belong to the source %s", quote(name))
			}
			d.shifts, taken[fold(name)] = append(d.shifts, shift{name, size}), true
		}
	}
	return nil
}

// symmetrise returns the mean size of the two shifts, or the whole of the one
// that a one-sided error has. It is negative if raising the source lowers the
// value. The value itself is not moved.
func symmetrise(plus, minus float64) float64 {
	var sides [2]float64
	given := 0.0
	for i, side := range []float64{plus, minus} {
		if side != 0 && !math.IsNaN(side) {
			sides[i], given = side, given+1
		}
	}
	return math.Copysign((math.Abs(sides[0])+math.Abs(sides[1]))/max(given, 1), cmp.Or(sides[0]-sides[1], 1))
}
