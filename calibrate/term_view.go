package calibrate

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// viewNumbers is about the most numbers that a model is asked for at once through its view.
const viewNumbers = 1 << 20

// View is [emulator.View] for a model that is called at every point. It calls the
// model once for each setting. It does not interpolate, since a model can be asked at any x.
func (m Model) View(r Requests) (Model, error) {
	if m.Observables == nil {
		m.Observables = r.DistinctOutputs()
	}
	columns, err := columnsOf(r.Outputs, m.Observables)
	if err != nil || len(r.Controls) == 0 && slices.Equal(r.Names(), m.Observables) {
		return m, err
	}
	v := &directView{joint: m, columns: columns}
	v.settings, v.setting = r.Settings()
	for _, c := range r.Controls {
		if v.controls = append(v.controls, slices.Index(m.Parameters, c.Name)); slices.Contains(v.controls, -1) {
			return m, fault.Setting("parameters", "the model does not depend on the control %s", c.Name)
		}
	}
	v.parameters = lists.Without(lists.Indices(len(m.Parameters)), v.controls)
	view := Model{Parameters: lists.Pick(m.Parameters, v.parameters), Observables: r.Names(), InterpolationError: lists.Pick(m.InterpolationError, columns)}
	if m.Predict != nil {
		view.Predict = v.predict
	}
	if m.Jacobian != nil {
		view.Jacobian = v.jacobian
	}
	if m.Simulate != nil {
		view.Simulate = v.simulate
	}
	return view, nil
}

// directView is a model at some requests.
type directView struct {
	joint Model
	// parameters and controls are columns of the joint model's points.
	parameters, controls []int
	settings             [][]float64
	// setting and columns give each request's setting, and its observable in the joint model.
	setting, columns []int
}

// each has call predict y at x, which holds the points from a row on, each at every setting. It stores the requests' values in dst.
func (v *directView) each(dst, points *mat.Dense, call func(y, x *mat.Dense, from int) error) error {
	count, width := len(v.settings), len(v.joint.Observables)
	for from, batch := 0, max(1, viewNumbers/(count*width)); from < linalg.Rows(points); from += batch {
		n := min(batch, linalg.Rows(points)-from)
		x, y := mat.NewDense(n*count, len(v.joint.Parameters), nil), mat.NewDense(n*count, width, nil)
		for i := range n * count {
			for a, j := range v.parameters {
				x.Set(i, j, points.At(from+i/count, a))
			}
			for a, j := range v.controls {
				x.Set(i, j, v.settings[i%count][a])
			}
		}
		if err := call(y, x, from); err != nil {
			return err
		}
		for i := range n {
			for r, j := range v.columns {
				dst.Set(from+i, r, y.At(i*count+v.setting[r], j))
			}
		}
	}
	return nil
}

func (v *directView) predict(dst, points *mat.Dense) error {
	return v.each(dst, points, func(y, x *mat.Dense, _ int) error { return v.joint.Predict(y, x) })
}

// simulate gives each setting a seed of its own, since each is an experiment of its own.
func (v *directView) simulate(dst, points *mat.Dense, seeds []uint64) error {
	return v.each(dst, points, func(y, x *mat.Dense, from int) error {
		return v.joint.Simulate(y, x, lists.Generate(linalg.Rows(x), func(i int) uint64 {
			seed := seeds[from+i/len(v.settings)]
			if len(v.controls) == 0 {
				return seed
			}
			return rng.Seed(seed, "setting", i%len(v.settings))
		}))
	})
}

func (v *directView) jacobian(dst, jacobian, points *mat.Dense) {
	count, d, width := len(v.settings), len(v.parameters), len(v.joint.Parameters)
	_ = v.each(dst, points, func(y, x *mat.Dense, from int) error { // it cannot fail
		joint := mat.NewDense(linalg.Rows(x), len(v.joint.Observables)*width, nil)
		v.joint.Jacobian(y, joint, x)
		for i := range linalg.Rows(x) / count {
			for r, j := range v.columns {
				for a, p := range v.parameters {
					jacobian.Set(from+i, r*d+a, joint.At(i*count+v.setting[r], j*width+p))
				}
			}
		}
		return nil
	})
}
