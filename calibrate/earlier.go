package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// Earlier is the posterior of a finished analysis, as a function of a later one's parameters:
//
//	π(θ | D₀) = π(θ) L₀(θ) / Z₀.
//
// It is evaluated from its terms, never estimated from its draws. The later posterior is
// therefore that of the joint fit, and its evidence is p(D | D₀) = Z(D, D₀) / Z₀.
type Earlier struct {
	from *Posterior
	// posterior is π L₀. Its terms are those of all the analyses before, and each has its own constants.
	posterior *Posterior
	constants [][]Parameter
	// evidence is ln Z₀, once it is known.
	evidence *sampler.Evidence
}

// earlierPrefix sets an earlier error model's parameters apart from a later one's.
const earlierPrefix = "earlier_"

// NewEarlier carries a posterior over to a prior of the parameters from [Inherit], for a later
// analysis of the given data. It refuses data that repeat an earlier measurement.
//
// The earlier nuisances join the parameters. As between systems, the later data share one
// by name, but not merely because both error models have left it its default name.
func NewEarlier(from *Posterior, prior *Prior, data ...*Data) (*Earlier, error) {
	e, terms := &Earlier{from: from}, from.terms
	if before := from.earlier; before != nil {
		e.constants, terms = slices.Clone(before.constants), slices.Concat(before.posterior.terms, terms)
	}
	e.constants = append(e.constants, make([][]Parameter, len(from.terms))...)

	nuisances, later := slices.Clone(from.free[from.declared:]), slices.Concat(lists.Map(data, (*Data).Nuisances)...)
	later = slices.DeleteFunc(later, func(n Parameter) bool { return !n.unnamed })
	if slices.ContainsFunc(nuisances, func(n Parameter) bool { return n.unnamed && slices.Contains(names(later), n.Name) }) {
		for i, n := range nuisances {
			if n.unnamed {
				nuisances[i].Name = earlierPrefix + n.Name
			}
		}
	}
	prior, err := prior.with(nuisances)
	if err != nil {
		return nil, err
	}
	e.posterior = &Posterior{Prior: prior}
	for t, b := range terms {
		for _, d := range data {
			if err := d.checkNew(b.data); err != nil {
				return nil, err
			}
		}
		e.constants[t] = slices.Concat(e.constants[t], from.fixed)
		columns := lists.Map(b.nuisances, func(column int) int { return column - from.declared + prior.declared })
		bound, err := bind(b.given, prior.seenBy(b.given, columns, e.constants[t]))
		if err != nil {
			return nil, err
		}
		e.posterior.terms = append(e.posterior.terms, bound)
	}
	return e, nil
}

// seenBy returns the prior under an earlier term's names: with its own constants, and its nuisances in the given columns.
func (p Prior) seenBy(t *Term, columns []int, constants []Parameter) *Prior {
	p.free, p.fixed = slices.Clone(p.free), slices.Clone(p.fixed)
	for j := p.declared; j < len(p.free); j++ {
		p.free[j].Name = ""
	}
	for a, n := range t.data.Nuisances() {
		p.free[columns[a]].Name = n.Name
	}
	for j, f := range p.fixed {
		if slices.Contains(names(constants), f.Name) {
			p.fixed[j].Name = ""
		}
	}
	p.fixed = append(p.fixed, constants...)
	return &p
}

// Check is [Check] and [CheckNames], with the earlier nuisances.
func (e *Earlier) Check(o sampler.Options, derived map[string]Derived, data ...*Data) error {
	return cmp.Or(Check(e.posterior.Prior, o, data...), CheckNames(e.posterior.Prior, derived, data...))
}

// earlierESS puts the ends of a prior band within 0.03 sd.
const earlierESS = 4000

// Sample draws from the earlier posterior anew, with the later parameters, ranges and constraints,
// and finds Z₀ under them. The seed is that of the later analysis.
func (e *Earlier) Sample(ctx context.Context, seed uint64) (*sampler.Result, error) {
	return e.posterior.Calibrate(ctx, sampler.Options{ESS: earlierESS}, rng.Seed(seed, "earlier"), sampler.Hooks{})
}

// Findings judges a result of [Earlier.Sample], given the earlier analysis's own draws.
func (e *Earlier) Findings(r *sampler.Result, before *mat.Dense) []Finding {
	var cuts []check.Cut
	for _, p := range e.posterior.free[:e.posterior.declared] {
		if j := slices.Index(e.from.Names(), p.Name); j >= 0 {
			outside := floats.Count(func(v float64) bool { return v < p.Range[0] || v > p.Range[1] }, mat.Col(nil, j, before))
			cuts = append(cuts, check.Cut{Parameter: p.Name, Share: float64(outside) / float64(linalg.Rows(before))})
		}
	}
	return append(check.Carried("Sampling the earlier posterior", check.Sampling(r, e.posterior.Names())), check.Cuts(cuts)...)
}

// Prior returns the earlier posterior as the later prior, given a result of [Earlier.Sample].
func (e Earlier) Prior(r *sampler.Result) *Prior {
	prior := e.posterior.SampledBy(r.Draws)
	e.evidence, prior.earlier = r.Evidence, &e
	return prior
}

// SampledBy returns the prior whose [Prior.Sample] picks among the given draws. Their
// first columns are its parameters' values, and any others are ignored.
func (p Prior) SampledBy(draws *mat.Dense) *Prior {
	p.draws = linalg.View(draws, 0, linalg.Rows(draws), 0, len(p.free))
	return &p
}

// resample overwrites the first columns of a sample with the prior's draws, none of which
// comes again before all have come.
func (p *Prior) resample(sample *mat.Dense, seed uint64) {
	random := rng.New(seed, "resample")
	for from := 0; from < linalg.Rows(sample); from += linalg.Rows(p.draws) {
		for i, row := range random.Perm(linalg.Rows(p.draws))[:min(linalg.Rows(p.draws), linalg.Rows(sample)-from)] {
			copy(sample.RawRowView(from+i), p.draws.RawRowView(row))
		}
	}
}

// logEvidence is ln Z₀, or 0 if the sampler found none.
func (e *Earlier) logEvidence() float64 { return cmp.Or(e.evidence, &sampler.Evidence{}).Value }

// add adds ln L₀ − ln Z₀ at each point to dst, and the gradient to grad unless that is nil.
func (e *Earlier) add(dst []float64, grad, x *mat.Dense) {
	dst = dst[:linalg.Rows(x)]
	floats.AddConst(-e.logEvidence(), dst)
	for _, b := range e.posterior.terms {
		if b.add(dst, grad, x) != nil {
			floats.AddConst(math.Inf(-1), dst)
		}
	}
}

// Target returns the posterior in the form that a sampler needs. Samplers start from
// independent draws of the prior, so the terms of an [Earlier] posterior count as likelihood.
func (p *Posterior) Target() sampler.Target {
	if p.earlier == nil {
		return p
	}
	prior := *p.Prior
	prior.earlier, prior.draws = nil, nil
	return &Posterior{Prior: &prior, terms: slices.Concat(p.earlier.posterior.terms, p.terms)}
}

// condition turns a result for [Posterior.Target], in working coordinates, into one given the earlier data.
func (e *Earlier) condition(r *sampler.Result) {
	moved := make([]float64, len(r.LogPrior))
	e.add(moved, nil, r.Draws)
	floats.Add(r.LogPrior, moved)
	floats.Sub(r.LogLikelihood, moved)
	floats.AddConst(-e.logEvidence(), r.LogLikelihood)
	if r.Evidence == nil || e.evidence == nil {
		r.Evidence = nil
		return
	}
	r.Evidence.Value, r.Evidence.Error = r.Evidence.Value-e.evidence.Value, math.Hypot(r.Evidence.Error, e.evidence.Error)
}

// ErrEarlierABC refuses the method abc, which has no likelihood to multiply with another.
func ErrEarlierABC() error {
	return fault.Setting("prior.from", "analyses cannot be chained under the method abc, which has no likelihood").
		WithFix("Use an emulator and another method in both, or fit both together under `systems:`.")
}

// EarlierAnalysis starts the findings that a later analysis takes over.
const EarlierAnalysis = "The earlier analysis"
