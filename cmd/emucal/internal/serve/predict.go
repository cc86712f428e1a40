package serve

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/pipeline/export"
	"github.com/emucal/emucal/pipeline/workflow"
)

// view is a system's emulator, and the names and places of the observables that are asked of it.
type view struct {
	emulator.Emulator
	names  []string
	places []int
}

type viewKey struct {
	system       string
	withControls bool
}

func (s *session) view(system *workflow.System, withControls bool) (*view, error) {
	key := viewKey{system.Name, withControls}
	if s.views[key] == nil {
		e, names, err := export.View(s.folder, system, withControls)
		if err != nil {
			return nil, err
		}
		place := lists.Places(e.Basis().Observables)
		s.views[key] = &view{e, names, lists.Map(names, func(name string) int { return place[name] })}
	}
	return s.views[key], nil
}

// inputsOf returns the parameters that the client's points hold, and its names for them. They may leave out
// the controls if there are data to set them, and those that are fixed. A negative width asks for the fewest.
func inputsOf(system *workflow.System, c call) (_ design.Space, names []string, _ error) {
	isFixed := func(p calibrate.Parameter) bool { return p.Fixed != nil }
	all, free := system.Parameters, slices.DeleteFunc(slices.Clone(system.Parameters), isFixed)
	setsControl := slices.ContainsFunc(calibrate.Controls(all), func(p calibrate.Parameter) bool {
		return slices.Contains(c.Columns, p.Name) || slices.Contains(c.Columns, cmp.Or(system.Rename[p.Name], p.Name))
	})
	sets := [][]calibrate.Parameter{all, free}
	if system.Data != nil && !setsControl {
		sets = [][]calibrate.Parameter{all, calibrate.WithoutControls(all), calibrate.WithoutControls(free)}
	}
	if c.Width < 0 {
		sets = sets[len(sets)-1:]
	}
	for _, set := range sets {
		space := calibrate.Space(set)
		names = lists.Map(space.Names(), func(own string) string { return cmp.Or(system.Rename[own], own) })
		if c.has(names) {
			return space, names, nil
		} else if c.has(space.Names()) {
			return space, space.Names(), nil
		}
	}
	return nil, nil, mismatch(c, names)
}

// prediction returns the emulator's mean, and its sd or covariance.
func (s *session) prediction(c call) (*function, error) {
	system, err := s.folder.System(c.System)
	if err != nil {
		return nil, err
	}
	given, inputs, err := inputsOf(system, c)
	if err != nil {
		return nil, err
	}
	controls := calibrate.Controls(system.Parameters)
	v, err := s.view(system, len(controls) == 0 || slices.Contains(given.Names(), controls[0].Name))
	if err != nil {
		return nil, err
	}
	m, complete := len(v.names), completer(system, given, v.Space())
	f := &function{signature: signature{inputs, v.names, [][]int{{m}, {m}}}}
	if c.Covariance {
		f.Shapes[1] = []int{m, m}
	}
	f.check = func(points *mat.Dense) error { return s.checkPoints(given, points) }
	f.evaluate = func(points *mat.Dense) ([][]float64, error) {
		points = complete(points)
		p := emulator.Predict(v, points)
		if !c.Covariance {
			return [][]float64{v.pick(p.Mean), v.pick(p.SD)}, nil
		}
		n, _ := points.Dims()
		covariances := make([]float64, 0, n*m*m)
		for i := range n {
			covariance := emulator.Covariance(v, points.RawRowView(i))
			for _, a := range v.places {
				for _, b := range v.places {
					covariances = append(covariances, covariance.At(a, b))
				}
			}
		}
		return [][]float64{v.pick(p.Mean), covariances}, nil
	}
	return f, nil
}

// pick returns the columns that are asked for, row by row. It overwrites all.
func (v *view) pick(all *mat.Dense) []float64 {
	raw, m := all.RawMatrix(), len(v.places)
	row := make([]float64, m)
	for i := range raw.Rows {
		for j, place := range v.places {
			row[j] = raw.Data[i*raw.Stride+place]
		}
		copy(raw.Data[i*m:], row)
	}
	return raw.Data[:raw.Rows*m]
}

// completer returns a function that takes points from the given space to the emulator's, by adding fixed values.
func completer(system *workflow.System, given, all design.Space) func(*mat.Dense) *mat.Dense {
	if slices.Equal(given.Names(), all.Names()) {
		return func(points *mat.Dense) *mat.Dense { return points }
	}
	from := lists.Map(all.Names(), func(name string) int { return slices.Index(given.Names(), name) })
	fixed := lists.Map(all.Names(), func(name string) *float64 { return system.Parameters[slices.Index(system.Names(), name)].Fixed })
	return func(points *mat.Dense) *mat.Dense {
		whole := mat.NewDense(points.RawMatrix().Rows, len(all), nil)
		whole.Apply(func(i, j int, _ float64) float64 {
			if from[j] < 0 {
				return *fixed[j]
			}
			return points.At(i, from[j])
		}, whole)
		return whole
	}
}

// checkPoints refuses values that no emulator takes, and warns of those outside the ranges.
func (s *session) checkPoints(space design.Space, points *mat.Dense) error {
	outside := false
	for i := range points.RawMatrix().Rows {
		for j, value := range points.RawRowView(i) {
			switch r := &space[j]; {
			case value >= r.Low && value <= r.High:
			case !numeric.Finite(value):
				return fault.At("points", 0, "in point %d, %s is %v", i, r.Name, value).WithFix("Leave that point out.")
			case r.Log && value <= 0:
				return fault.At("points", 0, "in point %d, %s has a log scale, so it cannot be %v", i, r.Name, value)
			default:
				outside = true
			}
		}
	}
	if outside {
		fmt.Fprintln(s.client, "warning: the emulator extrapolates at points outside the parameters' ranges")
	}
	return nil
}
