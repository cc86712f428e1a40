package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// A survey takes means at meanProbes points of the parameters, and covariances at
	// errorProbes of them, or fewer where that would be more than errorPoints with the settings.
	meanProbes, errorProbes, errorPoints = 512, 32, 8192
)

// survey is what an emulator does at some rows, over the box of its parameters. A
// vector z holds component c at setting s in place s·k + c.
type survey struct {
	*rows
	basis    *Basis
	k        int
	stencils []curve.Stencil // of each output
	// loadings and dropped hold each output's entries in the basis's Vectors and Dropped.
	loadings, dropped [][]float64

	// centre is the mean of z over the probes, and means has each probe's z less that.
	centre []float64
	means  *mat.Dense
	// covariances has each component's typical error covariance between the settings.
	covariances []*mat.Dense
	// interpolation is the root mean square error of interpolating to each row.
	interpolation []float64
}

func newSurvey(v *Viewed, t *rows) *survey {
	b := v.joint.Basis()
	s := &survey{rows: t, basis: b, k: linalg.Rows(b.Vectors)}
	s.stencils, _ = curve.Lookup(t.outputs, b.Observables) // View has checked them
	s.loadings, s.dropped = s.interpolated(b.Vectors), s.interpolated(b.Dropped)

	random, probes := rng.New(0, "view"), mat.NewDense(meanProbes, len(v.space), nil)
	probes.Apply(func(int, int, float64) float64 { return random.Float64() }, probes)
	s.means = mat.NewDense(meanProbes, len(t.settings)*s.k, nil)
	parallel.Each(meanProbes, func(i int) {
		z := mat.NewDense(len(t.settings), s.k, s.means.RawRowView(i))
		v.joint.Components(Moments{Mean: z}, v.crossed(new(mat.Dense), probes, i, i+1, t.settings))
	})
	s.measureInterpolation()
	s.centre = linalg.ColumnMeans(s.means)
	centreColumns(s.means)

	points, variances := make([]*mat.Dense, min(errorProbes, errorPoints/len(t.settings))), []*mat.Dense(nil)
	for i := range points {
		points[i], variances = v.crossed(new(mat.Dense), probes, i, i+1, t.settings), append(variances, mat.NewDense(len(t.settings), s.k, nil))
		v.joint.Components(Moments{Variance: variances[i]}, points[i])
	}
	unknown := linalg.Stack(lists.Generate(len(t.settings), t.acrossSettings))
	s.covariances = make([]*mat.Dense, s.k)
	parallel.Each(s.k, func(c int) { s.covariances[c] = typicalCovariance(v.joint, c, points, variances, unknown) })
	return s
}

// interpolated returns each output's column of a table over the observables, which may be nil.
func (s *survey) interpolated(m *mat.Dense) [][]float64 {
	return lists.Map(s.stencils, func(stencil curve.Stencil) (column []float64) {
		for r := 0; m != nil && r < linalg.Rows(m); r++ {
			column = append(column, stencil.Value(m.RawRowView(r)))
		}
		return column
	})
}

// at returns the part of z that belongs to the setting of row i.
func (s *survey) at(z []float64, i int) []float64 { return z[s.setting[i]*s.k:][:s.k] }

// observe returns what z adds to row i.
func (s *survey) observe(z []float64, i int) float64 {
	return linalg.Dot(s.loadings[s.output[i]], s.at(z, i))
}

// typicalCovariance returns the error covariance of component c between the settings: its
// shape averaged over the sets of points, at its median size. The part of the variances
// that the emulator's own covariance leaves unexplained has the unknown correlation.
func typicalCovariance(e Emulator, c int, points, variances []*mat.Dense, unknown *mat.Dense) *mat.Dense {
	n := linalg.Rows(unknown)
	shape, sizes := mat.NewDense(n, n, nil), make([]float64, len(points))
	for p := range points {
		var own *mat.Dense
		if joint, ok := e.(interface {
			ComponentCovariance(int, *mat.Dense) (*mat.Dense, float64)
		}); ok {
			own, _ = joint.ComponentCovariance(c, points[p])
		} else {
			own = mat.NewDense(n, n, nil)
		}
		unexplained := mat.Col(nil, c, variances[p])
		sizes[p] = floats.Sum(unexplained)
		for i, variance := range unexplained {
			unexplained[i] = math.Sqrt(max(0, variance-own.At(i, i)))
		}
		for i, sd := range unexplained {
			row := own.RawRowView(i)
			for j, correlation := range unknown.RawRowView(i) {
				row[j] += sd * unexplained[j] * correlation
			}
			floats.AddScaled(shape.RawRowView(i), inverseOrZero(sizes[p]), row)
		}
	}
	shape.Scale(numeric.Median(sizes)/float64(len(points)), shape)
	return shape
}

// measureInterpolation estimates the errors from the emulator's own curves at some probes, and
// adds any error with which the runs were brought to the emulator's grid.
func (s *survey) measureInterpolation() {
	b, members := s.basis, make([][]int, len(s.settings))
	for i, setting := range s.setting {
		members[setting] = append(members[setting], i)
	}
	s.interpolation = make([]float64, len(s.output))
	parallel.Each(len(members), func(setting int) {
		latent := make([]float64, len(b.Centre))
		for p := range errorProbes {
			copy(latent, b.Centre)
			for c, z := range s.at(s.means.RawRowView(p), members[setting][0]) {
				floats.AddScaled(latent, z, b.Vectors.RawRowView(c))
			}
			for _, i := range members[setting] {
				stencil, regridding := s.stencils[s.output[i]], 0.0
				for a := 0; b.Interpolation != nil && a < len(stencil.Places); a++ {
					j := stencil.Places[a]
					y := numeric.Clamp(b.Transforms[j].Invert(latent[j]), b.Low[j], b.High[j])
					regridding += math.Abs(stencil.Weights[a]) * b.Interpolation[j] * b.Transforms[j].Slope(y)
				}
				s.interpolation[i] = math.Hypot(s.interpolation[i], math.Hypot(stencil.Error(latent), regridding)/math.Sqrt(errorProbes))
			}
		}
	})
}

// leftOut returns the variance of row i that is not the components'.
func (s *survey) leftOut(i int) float64 {
	o := s.output[i]
	variance := linalg.Dot(s.dropped[o], s.dropped[o]) + s.interpolation[i]*s.interpolation[i]
	for a, j := range s.stencils[o].Places {
		weight := s.stencils[o].Weights[a]
		variance += weight * weight * s.basis.Residual[j]
	}
	return variance
}

// addLeftOut adds column j of the covariance whose diagonal is [survey.leftOut].
func (s *survey) addLeftOut(dst []float64, j int) {
	o, residual := s.output[j], make([]float64, len(s.basis.Residual))
	for a, place := range s.stencils[o].Places {
		residual[place] = s.stencils[o].Weights[a] * s.basis.Residual[place]
	}
	along := lists.Generate(len(s.outputs), func(other int) float64 {
		return floats.Dot(s.dropped[other], s.dropped[o]) + s.stencils[other].Value(residual)
	})
	across := s.acrossSettings(s.setting[j])
	for i := range dst {
		dst[i] += along[s.output[i]] * across[s.setting[i]]
	}
	s.addBias(dst, s.interpolation, j)
}

// componentVariance returns what independent errors of z with these variances give row i.
func (s *survey) componentVariance(variances []float64, i int) (sum float64) {
	for c, v := range s.at(variances, i) {
		loading := s.loadings[s.output[i]][c]
		sum += v * loading * loading
	}
	return sum
}

// meanVariance returns the variance over the probes that the means give row i.
func (s *survey) meanVariance(i int) (sum float64) {
	for p := range meanProbes {
		y := s.observe(s.means.RawRowView(p), i)
		sum += y * y / meanProbes
	}
	return sum
}

// addCovariance adds a multiple of column a of the typical covariance of z.
func (s *survey) addCovariance(dst []float64, weight float64, a int) {
	for setting, v := range s.covariances[a%s.k].RawRowView(a / s.k) {
		dst[setting*s.k+a%s.k] += weight * v
	}
}

// extremes returns the lowest or highest, by pick, of the bounds at the nodes of each row.
func (s *survey) extremes(bounds []float64, pick func([]float64) float64) []float64 {
	return lists.Pick(lists.Map(s.stencils, func(stencil curve.Stencil) float64 { return pick(lists.Pick(bounds, stencil.Places)) }), s.output)
}
