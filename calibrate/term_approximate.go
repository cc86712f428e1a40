package calibrate

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// approximateTerm evaluates a term on a surrogate, 16 points at a time.
type approximateTerm struct {
	*boundTerm
	surrogate *emulator.Surrogate
	density   likelihood.Density
	panels    *likelihood.PanelDensity // the same density, if it has that form
	spaces    sync.Pool
}

type panelWorkspace struct {
	likelihood.Panel
	point     workspace
	surrogate *emulator.Surrogate
}

func (a *approximateTerm) workspace() *panelWorkspace {
	if w, ok := a.spaces.Get().(*panelWorkspace); ok {
		return w
	}
	panels := linalg.NewPanels[float64](3, a.forward.Traits().Outputs)
	return &panelWorkspace{Panel: likelihood.Panel{Mean: panels[0], DMean: panels[1], DVariance: panels[2]}, surrogate: a.surrogate.Clone()}
}

// add adds the log likelihood to dst, and its gradient to grad unless that is nil.
func (a *approximateTerm) add(dst []float64, grad, x *mat.Dense) {
	w := a.workspace()
	defer a.spaces.Put(w)
	for from := 0; from < linalg.Rows(x); from += batchUnit {
		count := min(batchUnit, linalg.Rows(x)-from)
		w.Release(0)
		arguments := a.argumentsAt(w.Matrix(&w.point.headers[0], count, len(a.arguments)), x, from)
		w.Variance = w.surrogate.Predict(w.Mean, arguments, grad != nil)
		if a.panels != nil {
			a.panels.Evaluate(&w.Panel)
		} else {
			a.evaluateEach(w, grad, x, from, count)
		}
		for i, value := range w.LogDensity[:count] {
			if dst[from+i] += value; !numeric.Finite(value) {
				dst[from+i] = math.Inf(-1)
			}
		}
		if grad == nil {
			continue
		}
		along := w.Matrix(&w.point.headers[1], count, len(a.arguments))
		w.surrogate.Gradient(along, w.DMean, w.DVariance)
		for i := range count {
			a.chainArguments(grad.RawRowView(from+i), x.RawRowView(from+i), along.RawRowView(i))
		}
	}
}

// evaluateEach fills the panel point by point, and adds the gradient along the nuisances.
func (a *approximateTerm) evaluateEach(w *panelWorkspace, grad, x *mat.Dense, from, count int) {
	p := &w.point
	lane := func(panel []float64, i int) []float64 {
		if panel == nil {
			return nil
		}
		values := p.Take(len(panel) / batchUnit)
		for c := range values {
			values[c] = panel[c*batchUnit+i]
		}
		return values
	}
	for i := range count {
		p.Release(0)
		a.loadPoint(p, x.RawRowView(from+i), lane(w.Mean, i), lane(w.Variance, i), grad != nil)
		if w.LogDensity[i] = a.density.LogDensity(&p.Point, 1); grad == nil {
			continue
		}
		for c, slope := range p.DMean {
			w.DMean[c*batchUnit+i] = slope
		}
		for c, slope := range p.DVariance {
			w.DVariance[c*batchUnit+i] = slope
		}
		a.chainNuisances(grad.RawRowView(from+i), p)
	}
}
