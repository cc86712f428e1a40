package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// logTransforms returns Log for every observable, or refuses those that are not positive.
func logTransforms(observables []string, y *mat.Dense) ([]Transform, error) {
	var refused []string
	for j, low := range perColumn(y, func(_ int, column []float64) float64 { return floats.Min(column) }) {
		if low <= 0 {
			refused = append(refused, observables[j])
		}
	}
	if refused != nil {
		return nil, fault.Setting("emulator.transform", "no logarithm can be taken of %s: not positive in every run", fault.List(refused)).
			WithFix("Use `transform: auto`, which leaves such observables as they are.")
	}
	return slices.Repeat([]Transform{Log}, len(observables)), nil
}

// chooseTransforms returns, for each observable, the transform under which the
// shared process predicts it best. The criterion is Box and Cox's: the size of
// the leave-one-out residuals over the geometric mean of the transform's slope.
func chooseTransforms(p *sharedGP, y, errors *mat.Dense, curves [][]int) []Transform {
	n, m := y.Dims()
	eligible := perColumn(y, func(j int, column []float64) bool {
		if floats.Min(column) <= 0 || floats.Min(column) == floats.Max(column) {
			return false
		}
		if errors == nil {
			return true
		}
		relative := mat.Col(nil, j, errors)
		floats.Div(relative, column)
		return upperDecile(relative) <= maxRelativeError
	})
	type size struct{ log, own float64 } // of the transformed residuals, and of those carried back
	sizes := func(t Transform) []size {
		all := make([]Transform, m)
		for j := range all {
			if all[j] = Identity; eligible[j] {
				all[j] = t
			}
		}
		values, _ := transformed(all, y, nil)
		return perColumn(p.residuals(values), func(j int, r []float64) size {
			s := size{log: math.Log(floats.Norm(r, 1))}
			for i, residual := range r {
				s.own += math.Abs(residual) / all[j].Slope(y.At(i, j))
			}
			return s
		})
	}
	if !slices.Contains(eligible, true) {
		return slices.Repeat([]Transform{Identity}, m)
	}
	meanLog := perColumn(y, func(_ int, column []float64) (mean float64) {
		for _, v := range column {
			mean += math.Log(v) / float64(n)
		}
		return mean
	})
	options, plain := []Transform{Identity, {Power: 0.5}, Log}, sizes(Identity)
	scores, root := mat.NewDense(len(options), m, nil), math.Sqrt(float64(n))
	for j, s := range plain {
		scores.Set(0, j, s.log-(transformMargin+1/float64(m))/root)
	}
	for i, t := range options[1:] {
		for j, s := range sizes(t) {
			scores.Set(1+i, j, math.Inf(1))
			if eligible[j] && s.own <= transformLoss*plain[j].own {
				scores.Set(1+i, j, s.log-(t.Power-1)*meanLog[j])
			}
		}
	}
	// The commonest choice is shared wherever it is nearly as good as the best.
	votes := make([]float64, len(options))
	for j, best := range perColumn(scores, func(_ int, column []float64) int { return floats.MinIdx(column) }) {
		if eligible[j] {
			votes[best]++
		}
	}
	commonest := floats.MaxIdx(votes)
	chosen := perColumn(scores, func(_ int, column []float64) Transform {
		column[commonest] -= sharingBonus / root
		return options[floats.MinIdx(column)]
	})
	shareTransforms(chosen, curves, func(j int) bool {
		column := mat.Col(nil, j, y)
		return eligible[j] || column[0] > 0 && floats.Min(column) == floats.Max(column)
	})
	return chosen
}

// essentialTransforms lists, in order, the observables that span so many decades that only
// their transform resolves the low ones. With any point of a curve, it lists the whole curve.
func essentialTransforms(p *sharedGP, transforms []Transform, y *mat.Dense, curves [][]int) []int {
	if !slices.ContainsFunc(transforms, func(t Transform) bool { return t != Identity }) {
		return nil
	}
	values, _ := transformed(transforms, y, nil)
	plain, through := p.residuals(y), p.residuals(values)
	essential := perColumn(y, func(j int, column []float64) bool {
		without, with := make([]float64, len(column)), make([]float64, len(column))
		for i, v := range column {
			without[i], with[i] = math.Abs(plain.At(i, j)/v), math.Abs(through.At(i, j)/math.Pow(v, transforms[j].Power))
		}
		return transforms[j] != Identity && upperDecile(without) > unresolved && numeric.Median(with) <= maxRelativeError
	})
	for _, places := range curves {
		if slices.Contains(lists.Pick(essential, places), true) {
			for _, j := range places {
				essential[j] = true
			}
		}
	}
	var listed []int
	for j := range essential {
		if essential[j] {
			listed = append(listed, j)
		}
	}
	return listed
}

// transformed returns g(y), and the errors carried through g if there are any.
// A noisy value's g(y) is low by ½|g″|·error² on average, which is put back.
func transformed(transforms []Transform, y, errors *mat.Dense) (values, valueErrors *mat.Dense) {
	n, _ := y.Dims()
	values = mat.DenseCopyOf(y)
	if errors != nil {
		valueErrors = mat.DenseCopyOf(errors)
	}
	parallel.Chunks(n, 64, func(from, to int) {
		for i := from; i < to; i++ {
			row := values.RawRowView(i)
			for j, t := range transforms {
				if t == Identity {
					continue
				}
				v := row[j]
				row[j] = t.Apply(v)
				if errors != nil {
					e, slope := errors.At(i, j), t.Slope(v)
					relative := min(e/v, maxRelativeError)
					row[j] += (1 - t.Power) * slope * v * relative * relative / 2
					valueErrors.Set(i, j, slope*e)
				}
			}
		}
	})
	return values, valueErrors
}
