package sensitivity

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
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

// information returns a function that gives the Kullback-Leibler divergence of each
// parameter's marginal posterior from its prior, in bits, given draws as parameter values.
func information(prior *calibrate.Prior) func(draws *mat.Dense) []float64 {
	before, knots := prior.Working(prior.Sample(priorDraws, 0)), make([][]float64, len(prior.Parameters()))
	parallel.Each(len(knots), func(j int) { knots[j] = quantiles(mat.Col(nil, j, before)) })
	return func(draws *mat.Dense) []float64 {
		after := prior.Working(draws)
		return lists.Map(lists.Indices(len(knots)), func(j int) float64 { return jackknifed(mat.Col(nil, j, after), knots[j]) / math.Ln2 })
	}
}

// jackknifed is the [divergence] of draws that are correlated, chain after chain. Those raise it by
// about bins/2 × (1/ESS − 1/n), which is twice as much in each half of them, and so can be taken off.
func jackknifed(x, reference []float64) float64 {
	bins, half := int(math.Sqrt(float64(len(x)))), len(x)/2
	ofHalves := (divergence(x[:half], reference, bins) + divergence(x[half:], reference, bins)) / 2
	return max(0, 2*divergence(x, reference, bins)-ofHalves)
}

// quantiles sorts a sample, and returns its priorKnots + 1 evenly spaced quantiles.
func quantiles(x []float64) []float64 {
	slices.Sort(x)
	return lists.Map(lists.Indices(priorKnots+1), func(k int) float64 { return x[k*(len(x)-1)/priorKnots] })
}

// divergence compares a sample, which it sorts, with the [quantiles] of a reference. In the coordinate
// in which the reference is uniform it is minus the entropy of x, which the spacings
// of equally filled bins estimate. The digamma terms remove the bias of independent draws.
func divergence(x, reference []float64, bins int) float64 {
	slices.Sort(x)
	knots := slices.Clone(reference)
	knots[0], knots[priorKnots] = min(knots[0], x[0]), max(knots[priorKnots], x[len(x)-1])
	uniform := func(v float64) float64 {
		k, _ := slices.BinarySearch(knots[1:priorKnots], v)
		return (float64(k) + (v-knots[k])/(knots[k+1]-knots[k])) / priorKnots
	}
	n, sum := len(x), 0.0
	stride := max(1, n/bins)
	for from := 0; from < n-1; from += stride {
		to := min(from+stride, n-1)
		// Repeated draws have no spacing, and are skipped.
		if width := uniform(x[to]) - uniform(x[from]); width > 0 {
			sum += float64(to-from) * (mathext.Digamma(float64(to-from)) - mathext.Digamma(float64(n+1)) - math.Log(width))
		}
	}
	return sum / float64(n-1)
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

// leaveOut describes each group, given the draws with all of them. One group alone gives nil.
func leaveOut(ctx context.Context, p *calibrate.Posterior, prefixes []string, draws *mat.Dense, bits func(*mat.Dense) []float64, o Options) ([]Group, error) {
	leftOut, err := p.WithoutEachGroup(ctx)
	if len(leftOut) < 2 || err != nil {
		return nil, err
	}
	// Under emulators, one prediction at each draw gives its weight without every group.
	var with []float64
	var without [][]float64
	x := p.Working(numeric.Thin(draws, mostReweighted))
	if p.Emulated() && o.Reweight {
		with, without = p.LogLikelihoodsWithout(leftOut, x)
	}
	var done atomic.Int64
	whole, groups := bits(draws), make([]Group, len(leftOut))
	return groups, parallel.Try(ctx, len(leftOut), func(g int) (err error) {
		rest, seed := leftOut[g], rng.Seed(o.Seed, "leave out", g)
		result := &sampler.Result{Converged: true}
		if with != nil {
			if result.Draws, err = sampler.Reweight(rest, x, with, without[g], seed); err != nil {
				return err
			}
		}
		if result.Draws != nil {
			result.Draws = p.Values(result.Draws)
		} else if result, err = rest.Calibrate(ctx, o.Sampler, seed, sampler.Hooks{}); err != nil {
			return err
		}
		groups[g] = Group{
			Name: cmp.Or(strings.TrimSuffix(prefixes[rest.Term]+rest.Group, "/"), "(no group)"), Converged: result.Converged,
			Lost: floats.SubTo(make([]float64, len(whole)), whole, bits(result.Draws)),
		}
		if groups[g].Tension, err = p.Tension(rest.Term, rest.Group, result.Draws); o.Progress != nil {
			o.Progress(int(done.Add(1)), len(groups))
		}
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

// Options say how the posteriors without each group are found.
type Options struct {
	// Sampler calibrates without a group. It is [sampler.Options.Shortened].
	Sampler sampler.Options
	// Reweight says that the draws are exact and converged, so that reweighting them may replace a calibration.
	Reweight bool
	Seed     uint64
	// Progress, if not nil, is told of each finished group, on any goroutine.
	Progress func(done, total int)
}

// mostReweighted bounds the draws that are reweighted, at about twice those of a default run.
const mostReweighted = 8192

// Constrain finds the posterior without each group of data in turn, given the draws with all of
// them. A group's name starts with its term's prefix.
func Constrain(ctx context.Context, p *calibrate.Posterior, prefixes []string, draws *mat.Dense, o Options) (*Constraints, error) {
	o.Sampler = o.Sampler.Shortened(p.Target()) // which gives information to about a twentieth of a bit
	bits := information(p.Prior)
	groups, err := leaveOut(ctx, p, prefixes, draws, bits, o)
	if err != nil {
		return nil, err
	}
	n := p.Declared()
	for g := range groups {
		groups[g].Lost = groups[g].Lost[:n]
	}
	return &Constraints{Parameters: p.Names()[:n], Information: bits(draws)[:n], Groups: groups, Findings: findings(groups)}, nil
}
