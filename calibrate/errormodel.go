package calibrate

import (
	"cmp"
	"slices"

	"github.com/emucal/emucal/internal/fault"
)

// ErrorModel is the part of a workflow's `data:` that says how measurements
// scatter about the model. The zero value is a Gaussian with the errors as given.
type ErrorModel struct {
	Systematics   map[string]Correlation `json:"systematics,omitempty" yaml:"systematics,omitempty" jsonschema:"description=How each sys_<name> column is correlated."`
	Proportional  string                 `json:"proportional,omitempty" yaml:"proportional,omitempty" jsonschema:"description=Which systematic errors scale with the prediction: by default (auto) those in percent or in proportion to the values.,enum=auto,enum=all,enum=none"`
	Likelihood    string                 `json:"likelihood,omitempty" yaml:"likelihood,omitempty" jsonschema:"description=gaussian by default; poisson for counts.,enum=gaussian,enum=poisson"`
	Discrepancy   *Discrepancy           `json:"discrepancy,omitempty" yaml:"discrepancy,omitempty" jsonschema:"description=How far the model may be from nature at its best parameters."`
	Noise         *Amount                `json:"noise,omitempty" yaml:"noise,omitempty" jsonschema:"description=An unknown error of every measurement in the data's units. It adds in quadrature to any that the table gives."`
	Of            string                 `json:"of,omitempty" yaml:"of,omitempty" jsonschema:"description=What the data are of if the simulator is stochastic: its mean or one run of it.,enum=mean,enum=one-run"`
	Normalisation []Normalisation        `json:"normalisation,omitempty" yaml:"normalisation,omitempty" jsonschema:"description=Uncertain factors on groups of predictions; each is sampled and reported."`
}

// Correlation says how one systematic source is correlated between bins. In a
// workflow, `none` and `full` are short for `{correlation: none}` and so on.
//
// Across is {"none"}, {"all"}, or patterns of group names. The groups that match
// one pattern share the source, and any other group has it to itself.
type Correlation struct {
	Correlation string   `json:"correlation,omitempty" yaml:"correlation,omitempty" jsonschema:"description=Uncorrelated or fully correlated.,enum=none,enum=full"`
	Length      float64  `json:"length,omitempty" yaml:"length,omitempty" jsonschema:"description=A correlation length as a fraction of the group's span in x."`
	Across      Patterns `json:"across,omitempty" yaml:"across,omitempty" jsonschema:"description=Which groups share the source: none or all or a list of patterns that each make one set."`
}

// UnmarshalYAML accepts a bare `none` or `full`.
func (c *Correlation) UnmarshalYAML(decode func(any) error) error {
	type long Correlation
	return decodeShort(decode, &c.Correlation, (*long)(c))
}

// Patterns match names: * stands for any text and ? for one character.
type Patterns []string

// UnmarshalYAML accepts one pattern without the brackets of a list.
func (p *Patterns) UnmarshalYAML(decode func(any) error) error {
	var one string
	if decode(&one) == nil {
		*p = Patterns{one}
		return nil
	}
	return decode((*[]string)(p))
}

// sets returns the patterns that `across` stands for.
func (p Patterns) sets() Patterns {
	switch {
	case slices.Equal(p, Patterns{"all"}):
		return Patterns{"*"}
	case len(p) == 0 || slices.Equal(p, Patterns{"none"}):
		return nil
	}
	return p
}

// Discrepancy adds the model's own error to the covariance.
type Discrepancy struct {
	Relative *Amount          `json:"relative,omitempty" yaml:"relative,omitempty" jsonschema:"description=An uncorrelated error as a fraction of each best-fit prediction."`
	GP       *GaussianProcess `json:"gp,omitempty" yaml:"gp,omitempty" jsonschema:"description=An error that is smooth in x and in the controls."`
	Groups   Patterns         `json:"groups,omitempty" yaml:"groups,omitempty" jsonschema:"description=Patterns of the groups that have the discrepancy; all by default."`
	Across   Patterns         `json:"across,omitempty" yaml:"across,omitempty" jsonschema:"description=The same as across under gp."`
}

// GaussianProcess is a discrepancy with a Matérn 5/2 correlation in x and in each
// control. What is left out is inferred. Across is as in [Correlation].
type GaussianProcess struct {
	Amplitude *Amount            `json:"amplitude,omitempty" yaml:"amplitude,omitempty" jsonschema:"description=Its standard deviation as a fraction of each best-fit prediction."`
	Length    *Amount            `json:"length,omitempty" yaml:"length,omitempty" jsonschema:"description=Its correlation length as a fraction of the group's span in x."`
	Lengths   map[string]*Amount `json:"lengths,omitempty" yaml:"lengths,omitempty" jsonschema:"description=Its correlation length in each control as a fraction of the span of the settings."`
	Across    Patterns           `json:"across,omitempty" yaml:"across,omitempty" jsonschema:"description=Which groups share one process: none by default or all or a list of patterns that each make one set."`
	Absolute  bool               `json:"absolute,omitempty" yaml:"absolute,omitempty" jsonschema:"description=The amplitude is in the data's units instead of a fraction."`
}

// Amount is a size in an error model: either Fixed, or inferred like a
// parameter. In a workflow, a bare number is short for `{fixed: number}`, and
// `{}` infers it over a default range.
type Amount struct {
	Fixed *float64      `json:"fixed,omitempty" yaml:"fixed,omitempty" jsonschema:"description=The value when it is not inferred."`
	Name  string        `json:"name,omitempty" yaml:"name,omitempty" jsonschema:"description=The name under which it is reported. Systems that use one name share it."`
	Range []float64     `json:"range,omitempty" yaml:"range,omitempty" jsonschema:"description=The range over which it is inferred.,minItems=2,maxItems=2"`
	Scale string        `json:"scale,omitempty" yaml:"scale,omitempty" jsonschema:"description=With log the default prior is flat in the logarithm.,enum=linear,enum=log"`
	Prior *Distribution `json:"prior,omitempty" yaml:"prior,omitempty" jsonschema:"description=The prior; it is cut at the range."`
}

// UnmarshalYAML accepts a bare number.
func (a *Amount) UnmarshalYAML(decode func(any) error) error {
	type long Amount
	var value float64
	if decode(&value) == nil {
		a.Fixed = &value
		return nil
	}
	return decode((*long)(a))
}

// resolve fills in what a leaves out from the default. A nil a is the default.
func (a *Amount) resolve(key string, p Parameter) (Parameter, error) {
	if p.unnamed = a == nil || a.Name == ""; a != nil {
		p.Name, p.Fixed, p.Prior = cmp.Or(a.Name, p.Name), a.Fixed, a.Prior
		if a.Range != nil || a.Fixed != nil {
			p.Range, p.Scale = a.Range, ""
		}
		p.Scale = cmp.Or(a.Scale, p.Scale)
	}
	if err := p.check(key); err != nil {
		return p, err
	}
	if p.Axis().Low < 0 {
		return p, fault.Setting(key, "%s cannot be negative", p.Name)
	}
	return p, nil
}

// Normalisation is a factor near 1 on the predictions of some groups, such as
// an experiment's luminosity. It is sampled with the parameters and reported.
type Normalisation struct {
	Name   string        `json:"name" yaml:"name" jsonschema:"description=The name under which it is reported. Systems that use one name share it."`
	Groups Patterns      `json:"groups,omitempty" yaml:"groups,omitempty" jsonschema:"description=Patterns of the groups that it scales; all by default."`
	SD     float64       `json:"sd,omitempty" yaml:"sd,omitempty" jsonschema:"description=Gives it a normal prior of mean 1 and this standard deviation."`
	Range  []float64     `json:"range,omitempty" yaml:"range,omitempty" jsonschema:"description=Its range; needed without sd.,minItems=2,maxItems=2"`
	Prior  *Distribution `json:"prior,omitempty" yaml:"prior,omitempty" jsonschema:"description=Another prior in place of sd."`
}

// normalisationReach is the default range of a normalisation, in prior sds.
const normalisationReach = 6

func (n Normalisation) parameter(key string) (Parameter, error) {
	p := Parameter{Name: n.Name, Range: n.Range, Prior: n.Prior}
	switch {
	case n.SD == 0 && n.Range == nil:
		return p, fault.Setting(key, "the normalisation needs an sd or a range").WithFix("For 5%%, write sd: 0.05.")
	case n.SD == 0:
	case !positive(n.SD):
		return p, fault.Setting(key+".sd", "the sd must be above 0")
	case n.Prior != nil:
		return p, fault.Setting(key, "the normalisation has both an sd and a prior").WithFix("Keep one of the two.")
	default:
		p.Prior = &Distribution{Normal: &Normal{Mean: 1, SD: n.SD}}
		if p.Range == nil {
			p.Range = []float64{max(0, 1-normalisationReach*n.SD), 1 + normalisationReach*n.SD}
		}
	}
	return p, p.check(key)
}
