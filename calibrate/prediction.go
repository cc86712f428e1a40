package calibrate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// Predictor gives any output of one system, whether it was measured or not.
type Predictor struct {
	System string
	// Term is the place of the system's data among the posterior's terms, or −1 if it has none.
	Term int
	// Parameters are the system's, under its own names, which Rename maps to the prior's.
	// One that the posterior lacks is drawn from its own prior.
	Parameters []Parameter
	Rename     map[string]string
	// Outputs lists those that the system has.
	Outputs func() ([]string, error)
	// Emulator returns an emulator of the outputs, as [emulator.Extension.For] does.
	// If it is nil, Direct calls use with a model of them.
	Emulator func(outputs []string) (emulator.Emulator, error)
	Direct   func(outputs []string, use func(Model) error) error
}

// Extended returns the predictor with the outputs of an extension.
func (s Predictor) Extended(x emulator.Extension) Predictor {
	s.Emulator = func(outputs []string) (emulator.Emulator, error) { return x.For(outputs) }
	s.Outputs = func() ([]string, error) {
		runs, err := x.Runs()
		return runs.Observables, err
	}
	return s
}

// Prediction holds joint draws. Each of its tables has a row for each draw.
type Prediction struct {
	// Points holds the Parameters: the posterior's, and then those that are drawn from their priors.
	Parameters []string
	Points     *mat.Dense
	// Simulator has a column for each row: the simulator's mean, of which the emulator's
	// error is a part. True is that plus the discrepancy.
	Simulator, True *mat.Dense
	// Sigma is the error that a measurement of each row would have: its own, with any noise that the
	// error model adds. It is NaN if there is neither.
	Sigma []float64

	// constants are the values of the fixed parameters.
	constants map[string]float64
	// emulatorErrors are those at the data and at the rows, column by column, if they were asked for.
	emulatorErrors [][]float64
}

// scope says how much of a prediction is wanted. Each takes in those before it.
type scope int

const (
	beforeData scope = iota // the simulator, at draws from the prior
	simulatorAlone
	trueValue
	withEmulatorErrors
)

// Predict draws the rows' values at each draw of the posterior. It changes nothing of the posterior.
// The emulator's error and the discrepancy are drawn from their distribution given the data.
func (p *Posterior) Predict(ctx context.Context, draws *mat.Dense, rows Rows, seed uint64, predictors ...Predictor) (*Prediction, error) {
	if len(rows.Observables) == 0 {
		return nil, errors.New("calibrate: there are no rows to predict")
	}
	return p.predictRows(ctx, draws, rows, trueValue, seed, predictors)
}

func (p *Posterior) predictRows(ctx context.Context, draws *mat.Dense, wanted Rows, what scope, seed uint64, predictors []Predictor) (*Prediction, error) {
	out, err := p.completed(draws, seed, predictors)
	m := len(wanted.Observables)
	if err != nil || m == 0 {
		return out, err
	}
	known := lists.Map(predictors, func(s Predictor) string { return s.System })
	if i := slices.IndexFunc(wanted.Systems, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
		return nil, wanted.at(i, "there is no system %q", wanted.Systems[i]).WithFix("The systems are %s.", fault.List(known))
	} else if wanted.Systems == nil && len(predictors) != 1 {
		return nil, wanted.at(0, "the rows must say which of the %d systems they are of", len(predictors))
	}
	out.Simulator, out.True, out.Sigma = mat.NewDense(linalg.Rows(draws), m, nil), mat.NewDense(linalg.Rows(draws), m, nil), concatOr(wanted.Sigma, m, []float64{}, 0, math.NaN())
	for _, s := range predictors {
		own, places := wanted.Of(s.System, s.Parameters)
		if len(places) == 0 && (what < withEmulatorErrors || s.Term < 0 || s.Emulator == nil) {
			continue
		}
		if len(places) > 0 {
			if err := own.CheckControls(s.Parameters); err != nil {
				return nil, err
			}
		}
		if err := p.predictSystem(ctx, out, s, own, places, what, seed); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// predictSystem fills the given columns with one system's rows. Under a Gaussian process it takes them in batches.
func (p *Posterior) predictSystem(ctx context.Context, out *Prediction, s Predictor, own Measurements, places []int, what scope, seed uint64) error {
	size := max(len(places), 1)
	if slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return b.data.discrepancy.present(gpAmplitude) }) {
		size = denseRows
	}
	for from := 0; from == 0 || from < len(places); from += size {
		batch := lists.Indices(len(places))[from:min(from+size, len(places))]
		c := p.newConditional(s, own.requestsAt(batch), what)
		if err := c.evaluate(out, rng.Seed(seed, "simulator of "+s.System)); err != nil {
			return err
		}
		if err := c.draw(ctx, out, lists.Pick(places, batch), rng.Seed(seed, "errors of "+s.System, from)); err != nil {
			return err
		}
	}
	return nil
}

// completed adds to the draws the parameters that only the predictors have.
func (p *Posterior) completed(draws *mat.Dense, seed uint64, predictors []Predictor) (*Prediction, error) {
	out := &Prediction{Parameters: p.Names(), Points: draws, constants: map[string]float64{}}
	for _, fixed := range p.fixed {
		out.constants[fixed.Name] = *fixed.Fixed
	}
	for _, s := range predictors {
		for _, own := range WithoutControls(s.Parameters) {
			own.Name = cmp.Or(s.Rename[own.Name], own.Name)
			if _, fixed := out.constants[own.Name]; fixed || slices.Contains(out.Parameters, own.Name) {
				continue
			} else if own.Fixed != nil {
				out.constants[own.Name] = *own.Fixed
				continue
			}
			prior, err := NewPrior([]Parameter{own}, Joint{})
			if err != nil {
				return nil, err
			}
			wider := linalg.Beside(out.Points, prior.Sample(linalg.Rows(draws), rng.Seed(seed, "unmeasured "+own.Name)))
			out.Parameters, out.Points = append(out.Parameters, own.Name), wider
		}
	}
	return out, nil
}

// column returns a parameter's value at each draw, or nil if there is no such parameter.
func (p *Prediction) column(name string) []float64 {
	if value, fixed := p.constants[name]; fixed {
		return slices.Repeat([]float64{value}, linalg.Rows(p.Points))
	} else if j := slices.Index(p.Parameters, name); j >= 0 {
		return mat.Col(nil, j, p.Points)
	}
	return nil
}

// arguments returns the draws of some of a system's parameters.
func (p *Prediction) arguments(s Predictor, parameters []string) (*mat.Dense, error) {
	columns := lists.Map(parameters, func(own string) []float64 { return p.column(cmp.Or(s.Rename[own], own)) })
	if j := slices.IndexFunc(columns, func(column []float64) bool { return column == nil }); j >= 0 {
		return nil, fault.Setting("parameters", "the model's parameter %s is not among the parameters", parameters[j])
	}
	return linalg.FromColumns(columns), nil
}

// placed gives a group and an x to each row that lacks them: those that its output has in the data, or else in its name.
func placed(m Measurements, d *Data) Measurements {
	n, measured := len(m.Observables), map[string]int{}
	if d != nil {
		measured = lists.Places(d.requests.Outputs)
	}
	m.Groups, m.X = concatOr(m.Groups, n, []string{}, 0, ""), concatOr(m.X, n, []float64{}, 0, math.NaN())
	for i, name := range m.Observables {
		group, x, isPoint := curve.Parse(name)
		if j, found := measured[name]; found {
			group, x = d.groups[j], d.x[j]
		} else if !isPoint {
			group, x = curve.Group(name), math.NaN()
		}
		if m.Groups[i] = cmp.Or(m.Groups[i], group); math.IsNaN(m.X[i]) {
			m.X[i] = x
		}
	}
	return m
}
