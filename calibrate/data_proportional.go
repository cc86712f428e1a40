package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/lists"
)

// errorPart is one term of the measurements' covariance.
//
// An error that is a fraction of the measured values carries their noise. If it is
// correlated, it can then explain that noise by shrinking all the data, which pulls the fit
// towards zero (Peelle's puzzle; D'Agostini 1994). So it is taken as that fraction of the
// best-fit prediction instead: the t₀ method of Ball et al. (2010).
type errorPart struct {
	covariance.Matrix
	// of holds the value of which each row's error is a fraction, or 0 if it is absolute.
	of []float64
}

// errorParts sum to the measurements' covariance.
type errorParts []errorPart

// proportional reports whether the covariance depends on the prediction.
func (parts errorParts) proportional() bool {
	return slices.ContainsFunc(parts, func(p errorPart) bool {
		return slices.ContainsFunc(p.of, func(y float64) bool { return y != 0 })
	})
}

// at returns the covariance for a prediction. Without one, it is the covariance as given.
func (parts errorParts) at(prediction []float64) covariance.Matrix {
	sum := covariance.Zero(len(parts[0].Diagonal))
	for _, p := range parts {
		if prediction != nil && p.of != nil {
			factors := slices.Repeat([]float64{1}, len(p.of))
			for i, y := range p.of {
				if y != 0 && prediction[i] != 0 {
					factors[i] = prediction[i] / y
				}
			}
			p.Matrix = p.Scaled(factors)
		}
		sum = sum.Plus(p.Matrix)
	}
	return sum
}

func (parts errorParts) subset(keep []int) errorParts {
	return lists.Map(parts, func(p errorPart) errorPart { return errorPart{p.Subset(keep), lists.Pick(p.of, keep)} })
}

// For returns the error model that goes with an emulator. The textbook
// preset is there to reproduce published work, which takes errors as given.
func (m ErrorModel) For(o emulator.Options) ErrorModel {
	if m.Proportional == "" && o.Preset == "textbook" {
		m.Proportional = "none"
	}
	return m
}

// under returns the data as [ErrorModel.For] has them.
func (d Data) under(o emulator.Options) *Data {
	if (ErrorModel{Proportional: d.proportional}).For(o).Proportional == "none" {
		d.parts = nil
	}
	return &d
}

// roundingScatter is the standard deviation of the logarithm of numbers that are rounded to two digits, at most.
const roundingScatter = 0.03

// inProportion reports whether errors are one fraction of some values: their
// ratio is constant up to rounding, and much more so than the errors themselves.
func inProportion(errors, values []float64) bool {
	logErrors, logRatios := make([]float64, len(errors)), make([]float64, len(errors))
	for i, e := range errors {
		logErrors[i], logRatios[i] = math.Log(math.Abs(e)), math.Log(math.Abs(e/values[i]))
	}
	return len(errors) > 1 && slices.Min(logErrors) < slices.Max(logErrors) &&
		stat.StdDev(logRatios, nil) < min(roundingScatter, stat.StdDev(logErrors, nil)/2)
}

// fractionsOf returns [errorPart.of] for a source. Unless it is known to be
// a fraction, it is tested as a whole, and within each experiment.
func (d *Data) fractionsOf(s Source, known bool) []float64 {
	if known {
		return d.values
	}
	var of []float64
	for _, members := range append(d.experiments(), lists.Indices(len(d.values))) {
		members = slices.DeleteFunc(members, func(i int) bool { return s.Errors[i] == 0 })
		if inProportion(lists.Pick(s.Errors, members), lists.Pick(d.values, members)) {
			of = d.marking(of, members)
		}
	}
	return of
}

// marking stores the members' values in of, which may be nil, and returns it.
func (d *Data) marking(of []float64, members []int) []float64 {
	if of == nil {
		of = make([]float64, len(d.values))
	}
	for _, i := range members {
		of[i] = d.values[i]
	}
	return of
}

// experiments returns the rows of each group at each setting of the controls.
func (d *Data) experiments() [][]int {
	type experiment struct {
		group   string
		setting int
	}
	_, setting := d.requests.Settings()
	_, members := lists.Partition(lists.Generate(len(d.values), func(i int) experiment { return experiment{d.groups[i], setting[i]} }))
	return members
}

// splitCovariance takes out of a whole covariance the terms f² yᵢ yⱼ of errors of
// normalisation. Such an error is known by being all that ties some experiments
// together, or all that ties the rows of one. Without any, it returns nil.
func (d *Data) splitCovariance(whole *mat.Dense) errorParts {
	n := len(d.values)
	all, rest := lists.Indices(n), mat.DenseCopyOf(whole)
	var parts errorParts
	// extract tests the pairs of members that are of different kinds.
	extract := func(members, kind []int) {
		var entries, products, squares []float64
		for a, i := range members {
			for _, j := range members[:a] {
				if kind[i] != kind[j] {
					entries, products = append(entries, rest.At(i, j)), append(products, d.values[i]*d.values[j])
					squares = append(squares, rest.At(i, j)/(d.values[i]*d.values[j]))
				}
			}
		}
		if !inProportion(entries, products) || !(slices.Min(squares) > 0) {
			return
		}
		square, shift := stat.Mean(squares, nil), make([]float64, n)
		for _, i := range members {
			shift[i] = math.Sqrt(square) * d.values[i]
			for _, j := range members {
				rest.Set(i, j, rest.At(i, j)-square*d.values[i]*d.values[j])
			}
		}
		parts = append(parts, errorPart{covariance.Matrix{Diagonal: make([]float64, n), LowRank: [][]float64{shift}}, d.marking(nil, members)})
	}
	experiment := make([]int, n)
	for e, members := range d.experiments() {
		for _, i := range members {
			experiment[i] = e
		}
	}
	// Rows that share a normalisation have the same first row to which they are tied.
	first := lists.Map(all, func(i int) int { return slices.IndexFunc(whole.RawRowView(i), func(c float64) bool { return c != 0 }) })
	_, tied := lists.Partition(first)
	for _, members := range tied {
		extract(members, experiment)
	}
	_, tiedWithin := lists.Partition(lists.Map(all, func(i int) [2]int { return [2]int{first[i], experiment[i]} }))
	for _, members := range tiedWithin {
		extract(members, all)
	}
	if parts == nil || covariance.Check(rest, d.observables) != nil {
		return nil
	}
	return append(parts, errorPart{Matrix: covariance.Dense(rest)})
}
