package calibrate

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/formula"
	"github.com/emucal/emucal/internal/lists"
)

// Inherit returns the parameters of an analysis that follows an earlier one: its own,
// and then the earlier ones that it lacks. They describe the prior before any data.
//
// Parameters join by name. A shared one keeps its earlier prior, within both ranges, and may
// be fixed. An earlier constant stays that of its own analysis, whatever its value is later.
func Inherit(own []Parameter, joint Joint, earlier []Parameter, earlierJoint Joint) (_ []Parameter, _ Joint, err error) {
	all, constants := lists.Map(own, Parameter.Narrowed), map[string]string{}
	for _, e := range lists.Map(WithoutControls(earlier), Parameter.Narrowed) {
		if e.Fixed != nil {
			constants[e.Name] = formula.Number(*e.Fixed)
		}
		if i := slices.Index(names(own), e.Name); i < 0 {
			all = append(all, e)
		} else if all[i], err = all[i].inherit(fmt.Sprintf("parameters[%d]", i), e); err != nil {
			return nil, Joint{}, err
		}
	}
	joint.Constraints = slices.Concat(joint.Constraints, lists.Map(earlierJoint.Constraints, func(c string) string { return formula.Substitute(c, constants) }))
	if c := joint.Correlated; c != nil && !reflect.DeepEqual(c, earlierJoint.Correlated) {
		if i := slices.IndexFunc(c.Parameters, func(name string) bool { return slices.Contains(names(earlier), name) }); i >= 0 {
			return nil, Joint{}, errTwoPriors("correlated.parameters", c.Parameters[i])
		}
		joint.Correlated = c.beside(earlierJoint.Correlated)
	} else {
		joint.Correlated = earlierJoint.Correlated
	}
	return all, joint, nil
}

func errTwoPriors(key, name string) error {
	return fault.Setting(key, "the prior of %s is the earlier posterior, so it takes no other", name).WithFix("Remove this one. To cut that posterior, add a constraint.")
}

// inherit joins a parameter with the earlier one of its name.
func (p Parameter) inherit(key string, e Parameter) (Parameter, error) {
	axis, before := p.Axis(), e.Axis()
	low, high := max(axis.Low, before.Low), min(axis.High, before.High)
	switch {
	case e.Fixed != nil && (p.Fixed != nil || p.Control):
		return p, nil
	case e.Fixed != nil:
		return p, fault.Setting(key, "the earlier analysis fixed %s at %g, so its posterior holds for no other value", p.Name, *e.Fixed).
			WithFix("Free it there, fix it here, or give it another name if it is another quantity.")
	case p.Control:
		return p, fault.Setting(key, "%s is a control here, and the earlier analysis inferred it", p.Name).WithFix("Give it another name.")
	case p.Fixed != nil && *p.Fixed >= before.Low && *p.Fixed <= before.High:
		return p, nil
	case p.Fixed != nil || low >= high:
		return p, fault.Setting(key, "%s lies outside its earlier range %v, where the earlier posterior is zero", p.Name, e.Range)
	case p.Prior != nil && !reflect.DeepEqual(p.Prior, e.Prior):
		return p, errTwoPriors(key+".prior", p.Name)
	case axis.Log != before.Log:
		return p, fault.Setting(key+".scale", "%s has another scale than in the earlier analysis", p.Name).WithFix("Give it the same one.")
	case e.Prior != nil && e.Prior.Beta != nil && (low > before.Low || high < before.High):
		return p, fault.Setting(key+".range", "the earlier beta prior of %s is stretched over %v", p.Name, e.Range).WithFix("Keep that range, and cut it with a constraint.")
	}
	p.Range, p.Prior = []float64{low, high}, e.Prior
	return p, nil
}

// beside returns the prior of two independent sets of parameters. The other may be nil.
func (c Correlated) beside(other *Correlated) *Correlated {
	if other == nil {
		return &c
	}
	right, left := make([]float64, len(other.Parameters)), make([]float64, len(c.Parameters))
	return &Correlated{
		Parameters: slices.Concat(c.Parameters, other.Parameters), Mean: slices.Concat(c.Mean, other.Mean),
		Covariance: slices.Concat(
			lists.Map(c.Covariance, func(row []float64) []float64 { return slices.Concat(row, right) }),
			lists.Map(other.Covariance, func(row []float64) []float64 { return slices.Concat(left, row) })),
	}
}

// Marginal returns the prior of those of its parameters that are among the given ones, or nil if none is.
func (c Correlated) Marginal(parameters []string) *Correlated {
	keep := lists.Where(len(c.Parameters), func(i int) bool { return slices.Contains(parameters, c.Parameters[i]) })
	if len(keep) == 0 {
		return nil
	}
	pick := func(row []float64) []float64 { return lists.Pick(row, keep) }
	return &Correlated{lists.Pick(c.Parameters, keep), pick(c.Mean), lists.Map(lists.Pick(c.Covariance, keep), pick)}
}
