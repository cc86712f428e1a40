package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// Posterior is a prior times independent likelihood terms. It is a
// [sampler.Target] in the prior's working coordinates, but see [Posterior.Target].
type Posterior struct {
	// Prior covers the declared parameters and then the terms' nuisances.
	*Prior
	terms []*boundTerm
}

var (
	_ sampler.Differentiable = (*Posterior)(nil)
	_ sampler.Approximable   = (*Posterior)(nil)
	_ sampler.Generative     = (*Posterior)(nil)
)

// NewPosterior joins the terms to the prior by their parameters' names, and
// appends their error models' nuisance parameters. The prior may be that of
// another posterior, whose nuisances then keep their columns. Nil terms are skipped.
func NewPosterior(prior *Prior, terms ...*Term) (*Posterior, error) {
	p := &Posterior{Prior: prior}
	for _, t := range terms {
		if t == nil {
			continue
		}
		var err error
		if p.Prior, err = p.with(t.data.Nuisances()); err != nil {
			return nil, err
		}
		b, err := bind(t, p.Prior)
		if err != nil {
			return nil, err
		}
		p.terms = append(p.terms, b)
	}
	return p, nil
}

// Check reports what would keep the prior and the data from being sampled with
// these options. It needs no model, so it can come before any simulator run.
func Check(prior *Prior, o sampler.Options, data ...*Data) error {
	for _, d := range data {
		var err error
		if prior, err = prior.with(d.Nuisances()); err != nil {
			return err
		}
		if o.Method == "abc" && len(d.discrepancy.inferred()) > 0 {
			return errInferredByABC()
		}
	}
	return o.Check(len(prior.free))
}

// reservedNames are the columns that a table of draws has beside the posterior's own.
var reservedNames = []string{"chain", "draw", "log_prior", "log_likelihood"}

// CheckNames makes sure that every parameter, nuisance and derived quantity can have
// a column of its own in a table of draws. Like [Check], it needs no model.
func CheckNames(prior *Prior, derived map[string]Derived, data ...*Data) error {
	owners := map[string]string{}
	var errs []error
	claim := func(key, name, owner string) {
		if other, taken := owners[name]; taken && other != owner { // systems may share a nuisance
			errs = append(errs, fault.Setting(key, "%q is the name of %s and of %s", name, owner, other).WithFix("Give it another name."))
		}
		owners[name] = owner
	}
	for _, name := range reservedNames {
		claim("", name, "another column in the table of draws")
	}
	for i, name := range prior.given {
		claim(fmt.Sprintf("parameters[%d].name", i), name, "a parameter")
	}
	for _, n := range slices.Concat(append(lists.Map(data, (*Data).Nuisances), prior.free[prior.declared:])...) {
		claim("data", n.Name, "a parameter of the error model")
	}
	for _, name := range slices.Sorted(maps.Keys(derived)) {
		claim("derived."+name, name, "a derived quantity")
	}
	return cmp.Or(errs...)
}

// A distance in standard deviations would always favour the largest discrepancy.
func errInferredByABC() error {
	return fault.Setting("sampler.method", "abc cannot infer a discrepancy or a noise").WithFix("Fix its size, or use another method.")
}

// Terms returns the likelihood's terms.
func (p *Posterior) Terms() []*Term {
	return lists.Map(p.terms, func(b *boundTerm) *Term { return b.given })
}

// Calibrate samples the posterior. The result's draws are parameter values, in
// the order of [Prior.Parameters], and its LogPrior is a density in them.
func (p *Posterior) Calibrate(ctx context.Context, o sampler.Options, seed uint64, hooks sampler.Hooks) (*sampler.Result, error) {
	if p.earlier != nil && o.Method == "abc" {
		return nil, ErrEarlierABC()
	}
	r, err := sampler.Run(ctx, p.Target(), o, seed, hooks)
	if err != nil {
		return nil, err
	}
	if p.earlier != nil {
		p.earlier.condition(r)
	}
	for i := range r.LogPrior {
		r.LogPrior[i] -= p.LogJacobian(r.Draws.RawRowView(i))
	}
	r.Draws = p.Values(r.Draws)
	if _, sd := p.logKept(); r.Evidence != nil {
		r.Evidence.Error = math.Hypot(r.Evidence.Error, sd)
	}
	// Ranks are the same in both coordinates, but errors of the mean are not.
	for j, axis := range p.axes {
		if axis.Log {
			r.Diagnostics[j].MCSE = r.Diagnose(mat.Col(nil, j, r.Draws)).MCSE
		} else {
			r.Diagnostics[j].MCSE *= axis.High - axis.Low
		}
	}
	return r, nil
}

// LogLikelihood stores each point's normalised log likelihood in dst.
func (p *Posterior) LogLikelihood(dst []float64, x *mat.Dense) error {
	clear(dst[:linalg.Rows(x)])
	for _, b := range p.terms {
		if err := b.add(dst, nil, x); err != nil {
			return err
		}
	}
	return nil
}

// Gradients returns the exact gradients. One is nil when a direct model in it has no Jacobian.
func (p *Posterior) Gradients() (prior, likelihood sampler.Gradient) {
	if p.earlier == nil || differentiable(p.earlier.posterior.terms) {
		prior = p.gradient
	}
	if !differentiable(p.terms) {
		return prior, nil
	}
	return prior, func(dst []float64, grad, x *mat.Dense) {
		clear(dst[:linalg.Rows(x)])
		grad.Zero()
		for _, b := range p.terms {
			_ = b.add(dst, grad, x) // only Predict and Simulate can fail
		}
	}
}

func differentiable(terms []*boundTerm) bool {
	return !slices.ContainsFunc(terms, func(b *boundTerm) bool { return !b.forward.Traits().Differentiable })
}

// Distance simulates a measurement at each point, with the data's errors added
// to the model's output, and stores its Mahalanobis distance from the data.
func (p *Posterior) Distance(dst []float64, x *mat.Dense, seeds []uint64) error {
	if len(seeds) < linalg.Rows(x) {
		return errors.New("calibrate: every point needs a seed")
	}
	dst = dst[:linalg.Rows(x)]
	clear(dst)
	for t, b := range p.terms {
		g, ok := b.density.(likelihood.Generator)
		if !ok {
			return errInferredByABC()
		}
		err := b.each(x, forward.Request{Variance: true, Seeds: seeds}, func(w *workspace, i, _ int) {
			dst[i] += g.SquaredDistance(&w.Point, rng.New(seeds[i], "measurement", t))
		})
		if err != nil {
			return err
		}
	}
	for i, square := range dst {
		if dst[i] = math.Sqrt(square); math.IsNaN(square) {
			dst[i] = math.Inf(1)
		}
	}
	return nil
}
