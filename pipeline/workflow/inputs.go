package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/rng"
)

// inputPoints is the most points at which a whole curve becomes inputs. Each costs the emulator a length scale.
const inputPoints = 10

// expandInputs replaces the derived quantities among the emulator's inputs by formulas of the
// system's own parameters. The names under `hide` may be the workflow's too.
func (s *System) expandInputs() error {
	e, ownName := *s.Emulator, map[string]string{}
	for own, shared := range s.Rename {
		ownName[shared] = own
	}
	e.Options.Inputs, e.Options.Hide = nil, slices.Clone(e.Options.Hide)
	for i, name := range e.Options.Hide {
		if !slices.Contains(s.Names(), name) {
			e.Options.Hide[i] = cmp.Or(ownName[name], name)
		}
	}
	for i, text := range s.Emulator.Options.Inputs {
		formulas, err := s.expandInput(text)
		if err != nil {
			return fault.Setting(fmt.Sprintf("emulator.inputs[%d]", i), "%s: %v", text, err).WithFix("An input must be a function of this system's parameters alone.")
		}
		e.Options.Inputs = append(e.Options.Inputs, formulas...)
	}
	s.Emulator = &e
	return nil
}

// expandInput returns the formulas of a derived number, of a curve's point such as eta[0.2], or of
// points along a whole curve. Any other text is a formula already.
func (s *System) expandInput(text string) (formulas []string, _ error) {
	name, x, isPoint := curve.Parse(text)
	if !isPoint {
		name = text
	}
	d, derived := s.workflow.Derived[name]
	if !derived || isPoint && d.Over == nil || slices.Contains(s.Names(), text) {
		return []string{text}, nil
	}
	points := []float64{x}
	if !isPoint && d.Over != nil {
		points = make([]float64, min(cmp.Or(d.Over.Points, inputPoints), inputPoints))
		axis := design.Range{Low: d.Over.Range[0], High: d.Over.Range[1], Log: d.Over.Scale == "log"}
		for i := range points {
			points[i] = axis.FromUnit(float64(i) / float64(len(points)-1))
		}
	}
	variables := s.variables()
	for _, x := range points {
		if d.Over != nil {
			variables[d.Over.Name] = formula.Number(x)
		}
		f, err := formula.Compile(formula.Substitute(d.Formula, variables), s.Space().Names())
		if err != nil {
			return nil, err
		}
		if len(points) == 1 || varies(f, s.Space()) { // a curve may be pinned at an end
			formulas = append(formulas, f.String())
		}
	}
	return formulas, nil
}

// variables gives the formula, in the system's own names, of each of the workflow's parameters that has another.
func (s *System) variables() map[string]string {
	variables := map[string]string{}
	for _, p := range s.Parameters {
		if shared := cmp.Or(s.Rename[p.Name], p.Name); p.Range == nil {
			variables[shared] = formula.Number(*p.Fixed)
		} else if shared != p.Name {
			variables[shared] = formula.Variable(p.Name)
		}
	}
	return variables
}

func varies(f *formula.Formula, space design.Space) bool {
	const probes = 100
	points := space.FromUnit(design.RandomLatinHypercube(probes, len(space), rng.New(0, "inputs")))
	for i := range probes {
		if f.Eval(points.RawRowView(i)) != f.Eval(points.RawRowView(0)) {
			return true
		}
	}
	return false
}
