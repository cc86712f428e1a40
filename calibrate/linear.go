package calibrate

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// linear is an emulator's basis for the measured observables, in the data's
// own units: y = centre + Σ z_c vectors[c] + ε.
type linear struct {
	centre  []float64
	vectors [][]float64
	dropped covariance // of ε
	// at is the best fit, where that was needed.
	at []float64
}

// transformed returns the basis as it is, with y standing for g(y).
func transformed(b *emulator.Basis, columns []int) *linear {
	return &linear{
		centre: lists.Pick(b.Centre, columns), vectors: pickColumns(b.Vectors, columns),
		dropped: covariance{diagonal: lists.Pick(b.Residual, columns), lowRank: pickColumns(b.Dropped, columns)},
	}
}

// linearise replaces each inverse transform by its tangent at the value in at:
// y = at + (g − g(at))/g′(at). Untransformed observables come out exact.
func linearise(b *emulator.Basis, columns []int, at []float64) *linear {
	l := transformed(b, columns)
	l.at = at
	slope := slices.Repeat([]float64{1}, len(columns))
	for i, g := range lists.Pick(b.Transforms, columns) {
		if g != emulator.Identity {
			slope[i] = 1 / g.Slope(at[i])
			l.centre[i] = at[i] + (l.centre[i]-g.Apply(at[i]))*slope[i]
			l.dropped.diagonal[i] *= slope[i] * slope[i]
		}
	}
	for _, v := range slices.Concat(l.vectors, l.dropped.lowRank) {
		floats.Mul(v, slope)
	}
	return l
}

// pickColumns copies some columns of a, which may be nil, row by row.
func pickColumns(a *mat.Dense, columns []int) [][]float64 {
	if a == nil {
		return nil
	}
	picked := make([][]float64, rows(a))
	for i := range picked {
		picked[i] = lists.Pick(a.RawRowView(i), columns)
	}
	return picked
}

// predict stores centre + Vᵀz in dst, and returns it.
func (l *linear) predict(dst, z []float64) []float64 {
	copy(dst, l.centre)
	for c, v := range l.vectors {
		floats.AddScaled(dst, z[c], v)
	}
	return dst
}

// covariance returns that of y when the components have the given variances.
func (l *linear) covariance(variance []float64) covariance {
	var components covariance
	for c, v := range variance {
		components.lowRank = append(components.lowRank, floats.ScaleTo(make([]float64, len(l.centre)), sqrt0(v), l.vectors[c]))
	}
	return l.dropped.plus(components)
}

// project returns the density of the data, whose covariance w whitens. Each of
// the free observables gets a last component of its own.
func (l *linear) project(d *Data, w *whitener, free []int) *projection {
	vectors := slices.Clone(l.vectors)
	for c := range d.scaling.classes {
		for _, v := range append(slices.Clip(l.vectors), l.centre) {
			part := make([]float64, len(v))
			for i, class := range d.scaling.class {
				if class == c {
					part[i] = v[i]
				}
			}
			vectors = append(vectors, part)
		}
	}
	for _, i := range free {
		unit := make([]float64, len(d.values))
		unit[i] = 1
		vectors = append(vectors, unit)
	}
	all := stack(append(vectors, floats.SubTo(make([]float64, len(d.values)), d.values, l.centre)))
	w.applyRows(all)
	for c := range vectors {
		vectors[c] = all.RawRowView(c)
	}
	return project(vectors, all.RawRowView(len(vectors)), len(l.vectors), w.logNorm())
}

const (
	// relinearisations is the number of Gauss-Newton steps towards the best
	// fit. Each shrinks the distance by about the data's relative error.
	relinearisations = 3
	// surveyPoints is the number of points that measure the components' spread.
	surveyPoints = 256
)

// tangent linearises the emulator's transforms at its best fit to the data.
//
// The tangent at the measured values would weigh the bins that fluctuated low
// the most, and over m bins bias the fit by about √m times their relative
// error, in standard deviations. The best fit needs no search: it is the mean
// of the predictions given the data, when the components are taken as normal
// with their mean and covariance over the design. Counts need it even without
// a transform, since it sets their variance.
func tangent(e emulator.Emulator, columns []int, d *Data) (*linear, error) {
	b := e.Basis()
	if !d.counts && !slices.ContainsFunc(columns, func(j int) bool { return b.Transforms[j] != emulator.Identity }) {
		return transformed(b, columns), nil
	}
	// The runs' range keeps the point of contact positive whatever the data are.
	at := make([]float64, len(columns))
	for i, j := range columns {
		at[i] = numeric.Clamp(d.values[i], b.Low[j], b.High[j])
	}
	mean, spread := survey(e)
	errors := d.covariance(d.discrepancy.typical())
	for range relinearisations {
		l := linearise(b, columns, at)
		if d.counts {
			errors = countErrors(at)
		}
		reach := covariance{}
		for _, direction := range spread {
			v := l.predict(make([]float64, len(at)), direction)
			floats.Sub(v, l.centre)
			reach.lowRank = append(reach.lowRank, v)
		}
		w, err := errors.plus(l.dropped).plus(reach).whitener()
		if err != nil { // errors so small that the data are their own best fit
			break
		}
		pull := l.predict(make([]float64, len(at)), mean)
		floats.SubTo(pull, d.values, pull)
		w.apply(pull, new(arena))
		w.applyTransposed(pull, new(arena))
		for i, noise := range errors.times(pull) {
			j, g := columns[i], b.Transforms[columns[i]]
			step := g.Slope(at[i]) * (d.values[i] - noise - at[i])
			at[i] = numeric.Clamp(g.Invert(g.Apply(at[i])+step), b.Low[j], b.High[j])
		}
	}
	if i := slices.IndexFunc(at, numeric.NotFinite); i >= 0 {
		return nil, fmt.Errorf("the emulator's prediction of %s is not a number", d.observables[i])
	}
	return linearise(b, columns, at), nil
}

// survey returns the components' mean over the design, and directions whose
// outer products sum to their covariance.
func survey(e emulator.Emulator) (mean []float64, spread [][]float64) {
	k := rows(e.Basis().Vectors)
	random := rng.New(0, "survey")
	unit, z := mat.NewDense(surveyPoints, len(e.Space()), nil), mat.NewDense(surveyPoints, k, nil)
	unit.Apply(func(int, int, float64) float64 { return random.Float64() }, unit)
	e.Components(emulator.Moments{Mean: z}, unit)
	var pc stat.PC
	if !pc.PrincipalComponents(z, nil) {
		return linalg.ColumnMeans(z), nil
	}
	var directions mat.Dense
	pc.VectorsTo(&directions)
	for c, variance := range pc.VarsTo(nil) {
		direction := mat.Col(nil, c, &directions)
		floats.Scale(sqrt0(variance), direction)
		spread = append(spread, direction)
	}
	return linalg.ColumnMeans(z), spread
}
