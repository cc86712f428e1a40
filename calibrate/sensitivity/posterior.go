package sensitivity

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Response is how one observable follows one parameter at the posterior's median.
type Response struct {
	Observable string `json:"observable"`
	Parameter  string `json:"parameter"`
	// Slope is ∂y/∂θ, and Elasticity ∂ ln y/∂ ln θ, or zero where y is.
	Slope      float64 `json:"slope"`
	Elasticity float64 `json:"elasticity"`
	// Shift is the change for one posterior sd of the parameter, in measurement errors.
	Shift float64 `json:"shift"`
}

// Responses returns the responses, observable by observable, given each one's
// measurement error and draws whose first columns are the prior's parameters.
func Responses(prior *calibrate.Prior, model Model, sigma []float64, draws *mat.Dense) ([]Response, error) {
	// A tenth of a posterior sd is local, yet far above an emulator's rounding.
	const step = 0.1
	parameters := prior.Parameters()
	d := len(parameters)
	points, summaries := mat.NewDense(2*d+1, d, nil), make([]calibrate.Summary, d)
	for j, p := range parameters {
		s := calibrate.Describe(mat.Col(nil, j, draws))
		points.SetCol(j, slices.Repeat([]float64{s.Median}, 2*d+1))
		points.Set(2*j, j, max(p.Range[0], s.Median-step*s.SD))
		points.Set(2*j+1, j, min(p.Range[1], s.Median+step*s.SD))
		summaries[j] = s
	}
	y, err := model.Predict(points)
	if err != nil {
		return nil, err
	}
	var responses []Response
	for i, observable := range model.Observables {
		for j, s := range summaries {
			slope := (y.At(2*j+1, i) - y.At(2*j, i)) / (points.At(2*j+1, j) - points.At(2*j, j))
			r := Response{Observable: observable, Parameter: parameters[j].Name, Slope: slope, Shift: slope * s.SD / sigma[i]}
			if at := y.At(2*d, i); at != 0 {
				r.Elasticity = slope * s.Median / at
			}
			responses = append(responses, r)
		}
	}
	return responses, nil
}

// The prior's distribution function is interpolated between priorKnots quantiles of priorDraws draws.
const priorKnots, priorDraws = 50, 50_000

// information returns the Kullback-Leibler divergence of each parameter's
// marginal posterior from its prior, in bits, given draws as parameter values.
func information(prior *calibrate.Prior, draws *mat.Dense) []float64 {
	before, after := prior.Working(prior.Sample(priorDraws, 0)), prior.Working(draws)
	bits := make([]float64, len(prior.Parameters()))
	parallel.Each(len(bits), func(j int) { bits[j] = divergence(mat.Col(nil, j, after), mat.Col(nil, j, before)) / math.Ln2 })
	return bits
}

// divergence compares two samples in [0, 1], which it sorts. In the coordinate in
// which the reference is uniform it is minus the entropy of x, which the spacings
// of every √n-th point estimate. The digamma terms remove the bias.
func divergence(x, reference []float64) float64 {
	slices.Sort(x)
	slices.Sort(reference)
	knots := make([]float64, priorKnots+1)
	for k := range knots {
		knots[k] = reference[k*(len(reference)-1)/priorKnots]
	}
	knots[0], knots[priorKnots] = min(knots[0], x[0]), max(knots[priorKnots], x[len(x)-1])
	uniform := func(v float64) float64 {
		k, _ := slices.BinarySearch(knots[1:priorKnots], v)
		return (float64(k) + (v-knots[k])/(knots[k+1]-knots[k])) / priorKnots
	}
	n, sum := len(x), 0.0
	stride := int(math.Sqrt(float64(n)))
	for from := 0; from < n-1; from += stride {
		to := min(from+stride, n-1)
		// Repeated draws have no spacing, and are skipped.
		if width := uniform(x[to]) - uniform(x[from]); width > 0 {
			sum += float64(to-from) * (mathext.Digamma(float64(to-from)) - mathext.Digamma(float64(n+1)) - math.Log(width))
		}
	}
	return max(0, sum/float64(n-1))
}

// Group is what one group of data adds to the rest.
type Group struct {
	Name string `json:"name"`
	// Lost holds the bits that each parameter loses without the group.
	Lost []float64 `json:"bits_lost"`
	// Tension tests the group against what the rest predict for it.
	Tension   calibrate.ChiSquare `json:"tension"`
	Converged bool                `json:"converged"`
}

// leaveOut describes each group. One group alone gives nil.
func leaveOut(ctx context.Context, p *calibrate.Posterior, prefixes []string, draws *mat.Dense, o sampler.Options, seed uint64) ([]Group, error) {
	type member struct {
		term  int
		group string
	}
	var members []member
	for t, term := range p.Terms() {
		for _, group := range term.Data().Groups() {
			members = append(members, member{t, group})
		}
	}
	if len(members) < 2 {
		return nil, nil
	}
	whole, groups := information(p.Prior, draws), make([]Group, len(members))
	return groups, parallel.Try(ctx, len(members), func(g int) (err error) {
		m, terms := members[g], p.Terms()
		if terms[m.term], err = terms[m.term].WithoutGroup(m.group); err != nil {
			return err
		}
		rest, err := calibrate.NewPosterior(p.Prior, terms...)
		if err != nil {
			return err
		}
		result, err := rest.Calibrate(ctx, o, rng.Seed(seed, "leave out", g), sampler.Hooks{})
		if err != nil {
			return err
		}
		groups[g] = Group{
			Name: cmp.Or(strings.TrimSuffix(prefixes[m.term]+m.group, "/"), "(no group)"), Converged: result.Converged,
			Lost: floats.SubTo(make([]float64, len(whole)), whole, information(p.Prior, result.Draws)),
		}
		groups[g].Tension, err = p.Tension(m.term, m.group, result.Draws)
		return err
	})
}

// findings names the groups that are in tension with the rest, the worst first.
func findings(groups []Group) []check.Finding {
	return check.Tension(lists.Map(groups, func(g Group) check.LeftOut {
		return check.LeftOut{Name: g.Name, P: g.Tension.P, Converged: g.Converged}
	}))
}

// Constraints says which data constrain which parameters at the posterior.
type Constraints struct {
	// Parameters, without the nuisances, give the order of every list of bits.
	Parameters []string `json:"parameters"`
	// Information is each parameter's gain from prior to posterior, in bits.
	Information []float64       `json:"information_bits"`
	Groups      []Group         `json:"groups"`
	Findings    []check.Finding `json:"findings"`
	// Responses are left for the caller to fill in from [Responses].
	Responses []Response `json:"responses,omitempty"`
}

// Constrain calibrates without each group of data in turn, given the draws with all of
// them. A group's name starts with its term's prefix.
func Constrain(ctx context.Context, p *calibrate.Posterior, prefixes []string, draws *mat.Dense, o sampler.Options, seed uint64) (*Constraints, error) {
	o.ESS = 0 // the default gives information to a few hundredths of a bit
	groups, err := leaveOut(ctx, p, prefixes, draws, o, seed)
	if err != nil {
		return nil, err
	}
	n := p.Declared()
	for g := range groups {
		groups[g].Lost = groups[g].Lost[:n]
	}
	return &Constraints{Parameters: p.Names()[:n], Information: information(p.Prior, draws)[:n], Groups: groups, Findings: findings(groups)}, nil
}
