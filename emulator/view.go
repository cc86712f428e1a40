package emulator

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// MaxSettings is the most distinct settings of the controls in one set of requests.
// Time and memory grow as its square.
const MaxSettings = 2000

// View returns the emulator of the requests, which is a function of those parameters
// that they do not set. Its observables are the requests' names. If the requests
// are distinct observables of e and no more, that is e itself.
//
// Request i, at the setting s and with the interpolation weights w, is
//
//	g(yᵢ) = w·(Centre + Vectorsᵀ z(θ, s) + ε(s)) + the error of interpolation.
//
// The errors of z and ε are correlated between settings, so that they do not average
// away over many experiments. A [Viewed] says how they are kept cheap.
func View(e Emulator, r Requests) (Emulator, error) {
	b, outputs := e.Basis(), r.DistinctOutputs()
	if _, err := curve.Lookup(r.Outputs, b.Observables); err != nil {
		return nil, err
	}
	_, curves := curve.Sources(outputs, b.Observables)
	if len(r.Controls) == 0 && len(outputs) == len(r.Outputs) && curves == nil && b.Interpolation == nil {
		return e, nil
	}
	for _, c := range curve.Find(b.Observables) {
		if slices.Contains(curves, c.Group) && len(slices.Compact(lists.Pick(b.Transforms, c.Places))) > 1 {
			return nil, fault.Setting("emulator", "the points of %s have different transforms, so it cannot be interpolated", c.Group).
				WithFix("Train the emulator on Runs.For(requests), or name the curve in Runs.Curves.")
		}
	}
	v := &Viewed{joint: e}
	rows, err := v.bind(r)
	if err != nil {
		return nil, err
	}
	v.reduce(newSurvey(v, rows), r.Names())
	return v, nil
}

// Viewed is an emulator at some requests.
//
// The k components at S settings are kS numbers z, and a likelihood costs the cube
// of their count. So they are expanded as z = z̄ + Σⱼ aⱼ lⱼ, where each vector lⱼ has a
// pivot at which the later ones vanish. Then a follows from z at the pivots alone, by
// forward substitution. The first vectors are a pivoted Cholesky factor of the typical
// covariance of z, which makes their aⱼ independent. The others span what those leave
// of the mean's variation, and have no variance. All that remains joins ε.
type Viewed struct {
	joint Emulator
	space design.Space
	basis Basis
	// parameters and controls are columns of the joint emulator's points.
	parameters, controls []int
	// requested are the requests' settings, in unit coordinates. Means are taken at settings, which are
	// those of the pivots, and variances at so many of the first of them as are watched.
	requested, settings [][]float64
	watched             int
	// nearest gives the watched setting that stands for each requested one.
	nearest []int

	pivots []pivot
	lower  *mat.Dense // the vectors at the pivots
	// spread has, for each aⱼ with a variance, the weight in it of the variance at each watched setting.
	spread [][]float64
}

// pivot is one component at one setting, with its mean over the parameters.
type pivot struct {
	setting, component int
	centre             float64
}

// bind divides the joint emulator's inputs into parameters and controls.
func (v *Viewed) bind(r Requests) (*rows, error) {
	all := v.joint.Space()
	for _, c := range r.Controls {
		j := slices.Index(all.Names(), c.Name)
		if j < 0 {
			return nil, fault.Setting("parameters", "the emulator does not depend on the control %s", c.Name)
		}
		if i := slices.IndexFunc(c.Values, func(x float64) bool { return !(x >= all[j].Low && x <= all[j].High) }); i >= 0 {
			return nil, &curve.LookupError{Index: i, Input: fault.Setting("data", "%s is %g, outside its range [%g %g]", c.Name, c.Values[i], all[j].Low, all[j].High)}
		}
		v.controls = append(v.controls, j)
	}
	v.parameters = lists.Without(lists.Indices(len(all)), v.controls)
	rows := newRows(r, lists.Pick(all, v.controls))
	switch v.space, v.requested = lists.Pick(all, v.parameters), rows.settings; {
	case len(v.space) == 0:
		return nil, fault.Setting("parameters", "the model has controls and no other parameter")
	case len(v.requested) > MaxSettings:
		return nil, fault.Setting("data", "%d settings of the controls are more than the limit of %d", len(v.requested), MaxSettings)
	}
	return rows, nil
}

// Space implements [Emulator].
func (v *Viewed) Space() design.Space { return v.space }

// Basis implements [Emulator].
func (v *Viewed) Basis() *Basis { return &v.basis }

// Components implements [Emulator].
func (v *Viewed) Components(dst Moments, unit *mat.Dense) { v.predict(v.joint.Components, dst, unit) }

// Sketch implements [Emulator].
func (v *Viewed) Sketch(dst Moments, unit *mat.Dense) { v.predict(v.joint.Sketch, dst, unit) }

// place stores a point of the joint emulator in dst.
func (v *Viewed) place(dst, unit, setting []float64) {
	for a, j := range v.parameters {
		dst[j] = unit[a]
	}
	for a, j := range v.controls {
		dst[j] = setting[a]
	}
}

// crossed stores in dst the rows [from, to) of unit, each at every one of the settings.
func (v *Viewed) crossed(dst, unit *mat.Dense, from, to int, settings [][]float64) *mat.Dense {
	reshaped(dst, (to-from)*len(settings), len(v.parameters)+len(v.controls))
	for i := range linalg.Rows(dst) {
		v.place(dst.RawRowView(i), unit.RawRowView(from+i/len(settings)), settings[i%len(settings)])
	}
	return dst
}

type viewScratch struct{ points, values, gradients, column mat.Dense }

var viewScratches = sync.Pool{New: func() any { return new(viewScratch) }}

func (v *Viewed) predict(joint func(Moments, *mat.Dense), dst Moments, unit *mat.Dense) {
	const batch = 16 // points, which fill the joint emulator's panels at any number of settings
	s := viewScratches.Get().(*viewScratch)
	defer viewScratches.Put(s)
	k, width := linalg.Rows(v.joint.Basis().Vectors), len(v.parameters)+len(v.controls)
	for from, n := 0, linalg.Rows(unit); from < n; from += batch {
		to := min(n, from+batch)
		room := func(wanted, m *mat.Dense, settings, columns int) *mat.Dense {
			if wanted == nil {
				return nil
			}
			return reshaped(m, (to-from)*settings, columns)
		}
		if count := len(v.settings); dst.Mean != nil || dst.MeanGrad != nil {
			z := Moments{Mean: room(dst.Mean, &s.values, count, k), MeanGrad: room(dst.MeanGrad, &s.gradients, count, k*width)}
			joint(z, v.crossed(&s.points, unit, from, to, v.settings))
			for i := from; i < to; i++ {
				v.means(dst, i, z, (i-from)*count, reshaped(&s.column, 1, len(v.pivots)).RawRowView(0))
			}
		}
		if count := v.watched; dst.Variance != nil || dst.VarianceGrad != nil {
			z := Moments{Variance: room(dst.Variance, &s.values, count, k), VarianceGrad: room(dst.VarianceGrad, &s.gradients, count, k*width)}
			joint(z, v.crossed(&s.points, unit, from, to, v.settings[:count]))
			for i := from; i < to; i++ {
				v.variances(dst, i, z, (i-from)*count)
			}
		}
	}
}

// means fills row i of dst from the rows of z that begin at first.
func (v *Viewed) means(dst Moments, i int, z Moments, first int, column []float64) {
	if dst.Mean != nil {
		a := dst.Mean.RawRowView(i)
		for j, p := range v.pivots {
			a[j] = z.Mean.At(first+p.setting, p.component) - p.centre
		}
		linalg.SolveLower(v.lower, a)
	}
	if dst.MeanGrad == nil {
		return
	}
	d, width, gradient := len(v.parameters), len(v.parameters)+len(v.controls), dst.MeanGrad.RawRowView(i)
	for a, input := range v.parameters {
		for j, p := range v.pivots {
			column[j] = z.MeanGrad.At(first+p.setting, p.component*width+input)
		}
		linalg.SolveLower(v.lower, column)
		for j, slope := range column {
			gradient[j*d+a] = slope
		}
	}
}

// variances is [Viewed.means] for the variances.
func (v *Viewed) variances(dst Moments, i int, z Moments, first int) {
	d, width := len(v.parameters), len(v.parameters)+len(v.controls)
	sum := func(m *mat.Dense, j, column int) (total float64) {
		if j < len(v.spread) {
			for s, weight := range v.spread[j] {
				total += weight * m.At(first+s, column)
			}
		}
		return total
	}
	for j, p := range v.pivots {
		if dst.Variance != nil {
			dst.Variance.Set(i, j, sum(z.Variance, j, p.component))
		}
		for a := 0; dst.VarianceGrad != nil && a < d; a++ {
			dst.VarianceGrad.Set(i, j*d+a, sum(z.VarianceGrad, j, p.component*width+v.parameters[a]))
		}
	}
}

// Joint pairs each point, in the view's unit coordinates, with one of the requests' settings, such
// that any run of points is spread over them. It returns the pairs as points of the emulator behind the view.
//
// Given weights on the view's variances at each point, it also returns the weights on that
// emulator's variances which have about the same sum, on average over the settings.
func (v *Viewed) Joint(unit, weights *mat.Dense) (points, jointWeights *mat.Dense) {
	n := linalg.Rows(unit)
	points, jointWeights = mat.NewDense(n, len(v.joint.Space()), nil), mat.NewDense(n, linalg.Rows(v.joint.Basis().Vectors), nil)
	for i := range n {
		s, row := int(numeric.Golden(i)*float64(len(v.requested))), jointWeights.RawRowView(i)
		v.place(points.RawRowView(i), unit.RawRowView(i), v.requested[s])
		for j, spread := range v.spread {
			row[v.pivots[j].component] += weights.At(i, j) * spread[v.nearest[s]] * float64(v.watched)
		}
	}
	return points, jointWeights
}
