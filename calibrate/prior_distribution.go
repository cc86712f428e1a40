package calibrate

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/numeric"
)

// Distribution is the prior of one parameter. At most one shape is set, and without one it is flat on the scale. In a
// workflow, `prior: uniform` is short for `prior: {flat: uniform}`.
type Distribution struct {
	Flat      string     `json:"flat,omitempty" yaml:"flat,omitempty" jsonschema:"description=Flat in the value or in its logarithm (the Jeffreys prior of a scale).,enum=uniform,enum=log-uniform,enum=jeffreys"`
	Normal    *Normal    `json:"normal,omitempty" yaml:"normal,omitempty" jsonschema:"description=A normal distribution."`
	LogNormal *LogNormal `json:"log-normal,omitempty" yaml:"log-normal,omitempty" jsonschema:"description=A distribution whose natural logarithm is normal."`
	Beta      *Beta      `json:"beta,omitempty" yaml:"beta,omitempty" jsonschema:"description=A beta distribution stretched over the range."`
	Gamma     *Gamma     `json:"gamma,omitempty" yaml:"gamma,omitempty" jsonschema:"description=A gamma distribution."`
	Range     []float64  `json:"range,omitempty" yaml:"range,omitempty" jsonschema:"description=A part of the parameter's range to which the prior keeps. The design and the emulator stay as they are.,minItems=2,maxItems=2"`
}

// Normal is the density ∝ exp(−(θ − Mean)²/2SD²).
type Normal struct {
	Mean float64 `json:"mean" yaml:"mean"`
	SD   float64 `json:"sd" yaml:"sd"`
}

// LogNormal is the density of θ when ln θ has mean Mu and standard deviation Sigma.
type LogNormal struct {
	Mu    float64 `json:"mu" yaml:"mu"`
	Sigma float64 `json:"sigma" yaml:"sigma"`
}

// Beta is the density ∝ (θ − low)^(A−1) (high − θ)^(B−1).
type Beta struct {
	A float64 `json:"a" yaml:"a"`
	B float64 `json:"b" yaml:"b"`
}

// Gamma is the density ∝ θ^(Shape−1) exp(−Rate θ).
type Gamma struct {
	Shape float64 `json:"shape" yaml:"shape"`
	Rate  float64 `json:"rate" yaml:"rate"`
}

// UnmarshalYAML accepts a bare name for the flat priors.
func (d *Distribution) UnmarshalYAML(decode func(any) error) error {
	type long Distribution
	return decodeShort(decode, &d.Flat, (*long)(d))
}

// decodeShort reads a setting that is either a mapping, into long, or a
// scalar that stands for one of its fields, into short.
func decodeShort(decode func(any) error, short, long any) error {
	var raw any
	if err := decode(&raw); err != nil {
		return err
	}
	if _, ok := raw.(map[string]any); ok {
		return decode(long)
	}
	return decode(short)
}

// law is a distribution on the real line, before any cut.
type law interface {
	LogProb(x float64) float64
	CDF(x float64) float64
	Quantile(p float64) float64
}

// marginal is one parameter's prior, cut at its range and normalised, as a
// density in the working coordinate. A nil *marginal is flat in it.
type marginal struct {
	axis        design.Range
	law         law
	slope       func(x float64) float64 // of law.LogProb
	below, mass float64                 // law's probability below and inside the range
	logMass     float64
	poles       []pole
}

// leastMass is the part of a law inside the range below which differences
// of its distribution function keep under seven digits.
const leastMass = 1e-9

func newMarginal(p Parameter) (*marginal, error) {
	if p.Prior == nil {
		return nil, nil
	}
	m := &marginal{axis: p.Axis()}
	if err := m.choose(*p.Prior); err != nil {
		return nil, err
	}
	m.below = m.law.CDF(m.axis.Low)
	if m.mass = m.law.CDF(m.axis.High) - m.below; !(m.mass >= leastMass) {
		tail, ok := newTail(m.law, m.axis)
		if !ok {
			return nil, fmt.Errorf("the prior puts next to no probability inside the range %v", p.Range)
		}
		m.law, m.below, m.mass = tail, 0, 1
	}
	m.logMass, m.poles = math.Log(m.mass), polesOf(m.law, m.axis)
	return m, nil
}

// choose sets the law and its slope.
func (m *marginal) choose(d Distribution) error {
	given := 0
	for _, set := range []bool{d.Flat != "", d.Normal != nil, d.LogNormal != nil, d.Beta != nil, d.Gamma != nil} {
		if set {
			given++
		}
	}
	low, high := m.axis.Low, m.axis.High
	switch {
	case given != 1:
		return errors.New("give exactly one of uniform, log-uniform, jeffreys, normal, log-normal, beta and gamma")
	case d.Flat == "uniform":
		m.law, m.slope = distuv.Uniform{Min: low, Max: high}, func(float64) float64 { return 0 }
	case d.Flat == "log-uniform" || d.Flat == "jeffreys":
		if low <= 0 {
			return fmt.Errorf("a %s prior needs a range that starts above 0", d.Flat)
		}
		m.law, m.slope = logUniform{Low: low, High: high, Log: true}, func(x float64) float64 { return -1 / x }
	case d.Normal != nil:
		n := distuv.Normal{Mu: d.Normal.Mean, Sigma: d.Normal.SD}
		if !numeric.Finite(n.Mu) || !positive(n.Sigma) {
			return errors.New("a normal prior needs a mean and an sd above 0")
		}
		m.law, m.slope = n, n.ScoreInput
	case d.LogNormal != nil:
		n := distuv.LogNormal{Mu: d.LogNormal.Mu, Sigma: d.LogNormal.Sigma}
		if !numeric.Finite(n.Mu) || !positive(n.Sigma) || low < 0 {
			return errors.New("a log-normal prior needs a mu, a sigma above 0 and a range without negative values")
		}
		m.law, m.slope = n, func(x float64) float64 { return -(1 + (math.Log(x)-n.Mu)/(n.Sigma*n.Sigma)) / x }
	case d.Beta != nil:
		a, b := d.Beta.A, d.Beta.B
		if !positive(a) || !positive(b) {
			return errors.New("a beta prior needs a and b above 0")
		}
		m.law = stretchedBeta{distuv.Beta{Alpha: a, Beta: b}, design.Range{Low: low, High: high}}
		m.slope = func(x float64) float64 { return (a-1)/(x-low) - (b-1)/(high-x) }
	case d.Gamma != nil:
		g := distuv.Gamma{Alpha: d.Gamma.Shape, Beta: d.Gamma.Rate}
		if !positive(g.Alpha) || !positive(g.Beta) || low < 0 {
			return errors.New("a gamma prior needs a shape and a rate above 0 and a range without negative values")
		}
		m.law, m.slope = g, func(x float64) float64 { return (g.Alpha-1)/x - g.Beta }
	default:
		return fmt.Errorf("unknown prior %q: write uniform, log-uniform, jeffreys, or one with its settings, "+
			"such as {normal: {mean: 1, sd: 0.2}}", d.Flat)
	}
	return nil
}

// logDensity returns the log density at the working coordinate u, and its derivative.
func (m *marginal) logDensity(u float64) (value, derivative float64) {
	x := valueAt(m.axis, u)
	value, derivative = m.law.LogProb(x), m.slope(x)
	for _, p := range m.poles {
		if p.holds(x) {
			value, derivative = p.logDensity, 0
		}
	}
	dx := jacobian(m.axis, x)
	value, derivative = value+math.Log(dx)-m.logMass, derivative*dx
	if m.axis.Log {
		derivative += dx / x
	}
	if !numeric.Finite(value) {
		return math.Inf(-1), 0
	}
	return value, derivative
}

// quantile returns the working coordinate below which the share p of the prior lies.
func (m *marginal) quantile(p float64) float64 {
	return workingAt(m.axis, numeric.Clamp(m.valueBelow(numeric.Clamp(m.below+p*m.mass, 0, 1)), m.axis.Low, m.axis.High))
}

// valueBelow is the law's quantile function, but even inside the poles.
func (m *marginal) valueBelow(p float64) float64 {
	for _, pole := range m.poles {
		if p >= pole.below && p <= pole.below+pole.mass {
			return pole.FromUnit((p - pole.below) / pole.mass)
		}
	}
	return m.law.Quantile(p)
}

type logUniform design.Range

func (l logUniform) LogProb(x float64) float64  { return -math.Log(jacobian(design.Range(l), x)) }
func (l logUniform) CDF(x float64) float64      { return design.Range(l).ToUnit(x) }
func (l logUniform) Quantile(p float64) float64 { return design.Range(l).FromUnit(p) }

type stretchedBeta struct {
	unit distuv.Beta
	over design.Range
}

func (b stretchedBeta) LogProb(x float64) float64 {
	return b.unit.LogProb(b.over.ToUnit(x)) - math.Log(jacobian(b.over, x))
}
func (b stretchedBeta) CDF(x float64) float64      { return b.unit.CDF(b.over.ToUnit(x)) }
func (b stretchedBeta) Quantile(p float64) float64 { return b.over.FromUnit(b.unit.Quantile(p)) }
