package table

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

const (
	// totalTolerance is how far a total may lie from its parts in quadrature. It
	// allows for two printed digits and for asymmetric parts made symmetric.
	totalTolerance = 0.1
	// An error that is not labelled as a total is taken for one only on evidence
	// that chance rarely gives: agreement within exactTolerance in every bin, and
	// at least exactBins of them.
	exactTolerance = 0.02
	exactBins      = 3
)

// resolveTotals makes every error count once. Totals are taken from the smallest
// up, so that a subtotal is settled before the total that holds it.
func (s *dataSet) resolveTotals() error {
	bySize := slices.SortedStableFunc(slices.Values(s.errors), func(a, b *errorColumn) int {
		return cmp.Compare(floats.Norm(a.sizes, 1), floats.Norm(b.sizes, 1))
	})
	for _, e := range bySize {
		if e.total {
			if err := s.resolveTotal(e); err != nil {
				return err
			}
		} else if e.is() || e.is("sys") {
			s.resolveUnlabelledTotal(e)
		}
	}
	return nil
}

// resolveUnlabelledTotal looks at a plain "sys" or "error" beside a breakdown.
func (s *dataSet) resolveUnlabelledTotal(e *errorColumn) {
	certain, possible := s.partsOf(e)
	parts := slices.Concat(certain, possible)
	if variance := s.variance(parts); len(parts) > 1 && len(s.rows) >= exactBins && agreement(e.sizes, variance, exactTolerance) == 1 {
		e.keepExcess(variance, totalTolerance)
	}
}

// partsOf returns the errors that a total holds by their labels, and those that
// it may hold.
func (s *dataSet) partsOf(total *errorColumn) (certain, possible []*errorColumn) {
	for _, e := range s.errors {
		if e == total || e.role == undecided || floats.Norm(e.sizes, 1) == 0 {
			continue
		}
		if may, named := total.covers(e.meaning); named && total.hasStatistical() {
			certain = append(certain, e)
		} else if may {
			possible = append(possible, e)
		}
	}
	return certain, possible
}

func (s *dataSet) resolveTotal(total *errorColumn) error {
	certain, possible := s.partsOf(total)
	for _, part := range certain {
		if i := exceeds(part.sizes, make([]float64, len(s.rows)), total.sizes); i != absent {
			return fault.At(s.file, s.rows[i].line, "%s is %.3g here, which is less than its part %s of %.3g",
				quote(total.label), total.sizes[i], quote(part.label), part.sizes[i]).WithFix("Correct the numbers, or the label that is wrong.")
		}
	}
	known := s.variance(certain)
	held, addsUp := s.partsThatAddUp(total, known, possible, len(certain))
	if !addsUp {
		// A total cannot hold an error for which it has no room. Papers also quote a
		// normalisation beside the total, not within it.
		unclear := slices.DeleteFunc(possible, func(e *errorColumn) bool {
			return exceeds(e.sizes, known, total.sizes) != absent || s.published && e.isNormalisation()
		})
		if held, addsUp = s.partsThatAddUp(total, known, unclear, len(certain)); !addsUp && len(unclear) > 0 {
			return fault.At(s.file, s.line, "the other errors do not add up to %s in quadrature, so it may or may not include %s",
				quote(total.label), listNames(labelsOf(unclear))).
				WithFix("If it does not, rename it to `stat` or `sys_<name>`. If it does, give all of its parts, or none.")
		}
	}
	parts := slices.Concat(certain, held)
	statistical := len(slices.DeleteFunc(slices.Clone(parts), func(e *errorColumn) bool { return e.role != independent }))
	switch {
	case len(parts) == 0 && !total.hasStatistical():
		total.makeSystematic()
	case len(parts) == 0:
		total.role, total.use = independent, "total error; taken as independent between bins"
		if slices.ContainsFunc(s.errors, func(e *errorColumn) bool { return e.role == systematic }) {
			total.use = "error that includes the statistical one but no listed source; taken as independent between bins"
		}
	case total.hasStatistical() && (statistical == 0 || statistical == len(parts)):
		// A whole kind of error is unlisted, so even a small excess is real.
		total.keepExcess(s.variance(parts), 1e-6)
	case !addsUp && !s.published:
		return fault.At(s.file, s.line, "%s is not %s added in quadrature", quote(total.label), listNames(labelsOf(parts))).
			WithFix("Add the part that is missing, or remove the column that is wrong.")
	default:
		total.keepExcess(s.variance(parts), totalTolerance)
	}
	return nil
}

func labelsOf(errors []*errorColumn) []string {
	return lists.Map(errors, func(e *errorColumn) string { return e.label })
}

// partsThatAddUp looks for the possible parts that complete a total in most
// bins: all of them, all but the normalisations, or all but one. One part alone
// may agree by chance, so two are needed, the certain ones included.
func (s *dataSet) partsThatAddUp(total *errorColumn, known []float64, possible []*errorColumn, certain int) ([]*errorColumn, bool) {
	all := s.variance(possible)
	floats.Add(all, known)
	choices := [][]*errorColumn{nil, slices.DeleteFunc(slices.Clone(possible), func(e *errorColumn) bool { return !e.isNormalisation() })}
	for _, outside := range slices.AppendSeq(choices, slices.Chunk(possible, 1)) {
		rest := s.variance(outside)
		if certain+len(possible)-len(outside) > 1 && agreement(total.sizes, floats.SubTo(rest, all, rest), totalTolerance) > 0.5 {
			return slices.DeleteFunc(slices.Clone(possible), func(e *errorColumn) bool { return slices.Contains(outside, e) }), true
		}
	}
	return nil, false
}

// keepExcess leaves of a total what its parts lack, √(total² − variance), as an
// independent error. An excess within the tolerance is rounding.
func (e *errorColumn) keepExcess(variance []float64, tolerance float64) {
	e.role, e.use = independent, "total error; equals its parts in quadrature, which are used"
	if agreement(e.sizes, variance, totalTolerance) <= 0.5 {
		e.use = "total error; less than its parts in quadrature, which are used"
	}
	for i, size := range e.sizes {
		if e.sizes[i] = 0; math.Abs(size) > (1+tolerance)*math.Sqrt(variance[i]) {
			e.sizes[i] = math.Sqrt(size*size - variance[i])
			e.use = "total error; what it has beyond its parts is taken as independent between bins"
		}
	}
}

func (s *dataSet) variance(errors []*errorColumn) []float64 {
	variance := make([]float64, len(s.rows))
	for _, e := range errors {
		for i, size := range e.sizes {
			variance[i] += size * size
		}
	}
	return variance
}

// agreement is the share of bins in which a size is the root of the variance,
// among those that have both.
func agreement(sizes, variance []float64, tolerance float64) float64 {
	var agree, bins float64
	for i, size := range sizes {
		if math.Abs(size) > 0 && variance[i] > 0 {
			if bins++; math.Abs(math.Sqrt(variance[i])/math.Abs(size)-1) <= tolerance {
				agree++
			}
		}
	}
	return agree / max(bins, 1)
}

// exceeds returns a bin in which a part and the known variance do not fit into a total.
func exceeds(part, known, total []float64) int {
	for i, size := range total {
		if size != 0 && math.Sqrt(part[i]*part[i]+known[i]) > (1+totalTolerance)*math.Abs(size) {
			return i
		}
	}
	return absent
}
