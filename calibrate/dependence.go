package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/check"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Dependence says how much a posterior depends on its emulators.
type Dependence struct {
	// Parameters has one entry for each of [Prior.Parameters].
	Parameters []check.Dependence `json:"parameters"`
	// LogEvidence is the sd by which ln Z would move under other emulators.
	LogEvidence float64 `json:"log_evidence"`
	// Folds and Structures are the variants on which that was measured. There are none where
	// they could change little, and the figures then follow from the emulators' variances.
	Folds      []Variant `json:"folds"`
	Structures []Variant `json:"structures"`
	// Unexplained names the measurements that are [check.Unexplained].
	Unexplained []string `json:"unexplained,omitempty"`
}

// Variant compares the posterior under other emulators with the one that is reported.
type Variant struct {
	Name string `json:"name"`
	// LogEvidence is the change of ln Z.
	LogEvidence float64 `json:"log_evidence"`
	// Shifts are the changes of the parameters' means, and Widths their sds. Both are in
	// the reported posterior's sds, on each parameter's scale.
	Shifts []float64 `json:"shifts"`
	Widths []float64 `json:"widths"`
}

// Evidence is ln Z with the sampler's error, and the sd by which it would move under other emulators.
type Evidence struct {
	sampler.Evidence
	EmulatorError float64 `json:"emulator_error"`
}

const (
	// jackknifeFolds is the number of folds of the runs. Smaller folds cost more variants, and
	// larger ones move the posterior too far for reweighting.
	jackknifeFolds = 8
	// jackknifeBias is the factor on a variance that the folds may show under an honest emulator.
	// The jackknife errs upwards (Efron and Stein 1981), most where a few near runs decide.
	jackknifeBias = 2
	// dependenceDraws is the number of draws that are carried to each variant.
	dependenceDraws = 384
	// varianceProbes is the number of them over which the emulators' variances are averaged.
	varianceProbes = 64
	// manyRuns is the size of a design beyond which a variant costs about a fifth of the whole run.
	manyRuns = 1000
	// negligibleVariance is that of ln L under the emulators' errors, below which no variant
	// is made. Such errors move ln Z by at most 0.3, and a mean by at most 0.3 sd.
	negligibleVariance = 0.1
)

// Dependence measures how much a result of [Posterior.Calibrate] depends on the emulators,
// given the seed of the study. It is nil without an emulator, and for the method abc.
//
// The posterior is found again, roughly, without each fold of the runs and under each rival
// structure. The variance of a figure is the jackknife's over the folds, plus its mean
// squared change over the structures.
func (p *Posterior) Dependence(ctx context.Context, r *sampler.Result, seed uint64) (*Dependence, error) {
	x := p.Working(numeric.Thin(r.Draws, dependenceDraws))
	variance, reducible, uncertain := p.likelihoodVariance(numeric.Thin(x, varianceProbes))
	if !uncertain || r.Method == "abc" {
		return nil, nil
	}
	seed = rng.Seed(seed, "dependence")
	widening, unexplained, err := p.widening(x, seed)
	if err != nil {
		return nil, fmt.Errorf("the emulator's share: %w", err)
	}
	d := &Dependence{Folds: []Variant{}, Structures: []Variant{}, Unexplained: unexplained}
	// Both the variance of ln L and the stated part of a parameter's bound the square of its shift. The
	// second is tighter, and so relies more on the emulator's variance, which many runs have tested well.
	reducibleShare, squaredShift := reducible/max(variance, math.SmallestNonzeroFloat64), reducible
	if p.hasManyRuns() {
		squaredShift = min(reducible, reducibleShare*statedPart(slices.Max(widening)))
	}
	if r.Converged && !(variance < negligibleVariance) {
		if err := p.vary(ctx, d, x, !(squaredShift < negligibleVariance), seed); err != nil {
			return nil, fmt.Errorf("the dependence on the emulator: %w", err)
		}
	}
	d.LogEvidence = math.Hypot(d.spreads(reducible, func(v Variant) float64 { return v.LogEvidence }))
	for j, parameter := range p.free {
		d.Parameters = append(d.Parameters, d.ofParameter(j, parameter.Name, widening[j], reducibleShare))
	}
	return d, nil
}

func (p *Posterior) hasManyRuns() bool {
	return slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return b.model != nil && b.model.Info().Runs > manyRuns })
}

// statedPart returns the emulators' part of a parameter's posterior variance.
func statedPart(widening float64) float64 { return max(0, 1-1/(widening*widening)) }

// ofParameter finds the spread of parameter j, and its excess over what the variances state.
// The [statedPart] stands for the error from having only these runs, in
// this structure. So it offsets the spread over the folds. A
// variant with a wider posterior states more itself, so its shift counts in its own sds.
func (d *Dependence) ofParameter(j int, name string, widening, reducibleShare float64) check.Dependence {
	stated := statedPart(widening)
	own := check.Dependence{Parameter: name, Widening: widening}
	own.Runs, own.Structure = d.spreads(reducibleShare*stated, func(v Variant) float64 { return v.Shifts[j] })
	runs, structure := d.spreads(0, func(v Variant) float64 { return v.Shifts[j] / max(1, v.Widths[j]) })
	if own.Excess = structure; runs*runs > jackknifeBias*stated {
		own.Excess = math.Sqrt(runs*runs - jackknifeBias*stated + structure*structure)
	}
	return own
}

// likelihoodVariance returns the variance of ln L under the errors of the emulators' components, Σ v (∂ ln L/∂z)²,
// averaged over the working points, and the part of it that other runs could change. It also says whether there are any.
func (p *Posterior) likelihoodVariance(x *mat.Dense) (variance, reducible float64, uncertain bool) {
	for _, b := range p.terms {
		if !b.forward.Traits().Uncertain {
			continue
		}
		uncertain = true
		probes, floors := b.probe(x, varianceProbes), emulator.VarianceFloors(b.view)
		b.atProbes(b.density, probes, probes.variances, true, func(_ float64, at *likelihood.Point) {
			for c, v := range at.Variance[:len(at.Variance)-b.forward.Traits().Scatter] {
				weight := at.DMean[c] * at.DMean[c] / float64(linalg.Rows(x))
				variance, reducible = variance+v*weight, reducible+max(0, v-floors[c])*weight
			}
		})
	}
	return variance, reducible, uncertain
}

// vary adds the structures to d, and perhaps the folds, given working points from the posterior.
func (p *Posterior) vary(ctx context.Context, d *Dependence, x *mat.Dense, folds bool, seed uint64) error {
	type change struct {
		name string
		of   func(*emulator.Model) *emulator.Model
		list *[]Variant
	}
	changes := lists.Map(emulator.Structures, func(s emulator.Structure) change {
		return change{string(s), func(m *emulator.Model) *emulator.Model { return m.Restructured(ctx, s) }, &d.Structures}
	})
	for fold := 0; folds && fold < jackknifeFolds; fold++ {
		name := fmt.Sprintf("without fold %d of %d", fold+1, jackknifeFolds)
		changes = append(changes, change{name, func(m *emulator.Model) *emulator.Model { return m.WithoutFold(fold, jackknifeFolds) }, &d.Folds})
	}
	// Variants of many runs would fill the memory side by side, and each of them keeps the cores busy.
	together := len(changes)
	if p.hasManyRuns() {
		together = 1
	}
	sample := sampler.NewSample(p, x)
	for group := range slices.Chunk(changes, together) {
		if together == 1 {
			runtime.GC() // so that this variant's factors take the memory of the last one's
		}
		variants := make([]*Variant, len(group))
		err := parallel.Try(ctx, len(group), func(i int) (err error) {
			variants[i], err = p.variant(ctx, sample, x, group[i].name, group[i].of, seed)
			return err
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, v := range variants {
			if v != nil {
				*group[i].list = append(*group[i].list, *v)
			}
		}
	}
	return nil
}

// variant carries the sample of the points x to the posterior under changed emulators. It returns nil if there is none.
func (p *Posterior) variant(ctx context.Context, sample *sampler.Sample, x *mat.Dense, name string, change func(*emulator.Model) *emulator.Model, seed uint64) (*Variant, error) {
	other, err := p.withEmulators(change)
	if err != nil || other == nil {
		return nil, err
	}
	u, err := sample.Update(ctx, other, rng.Seed(seed, name))
	if err != nil {
		return nil, err
	}
	v := &Variant{Name: name, LogEvidence: u.LogRatio}
	for j := range p.free {
		mean, sd := stat.PopMeanStdDev(mat.Col(nil, j, x), nil)
		otherMean, otherSD := stat.PopMeanStdDev(mat.Col(nil, j, u.Draws), u.Weights)
		v.Shifts, v.Widths = append(v.Shifts, (otherMean-mean)/sd), append(v.Widths, otherSD/sd)
	}
	return v, nil
}

// withEmulators returns the posterior with each emulator changed, or nil if the change gives no other.
func (p *Posterior) withEmulators(change func(*emulator.Model) *emulator.Model) (*Posterior, error) {
	terms, changed := p.Terms(), false
	for i, t := range terms {
		if t.model == nil || !t.forward.Traits().Uncertain {
			continue
		}
		if m := change(t.model); m != nil {
			other, err := Emulated(m, t.data)
			if err != nil {
				return nil, err
			}
			other.parameters, terms[i], changed = t.parameters, other, true
		}
	}
	if !changed {
		return nil, nil
	}
	return NewPosterior(p.Prior, terms...)
}

// spreads returns the sds of a figure's change over other runs, and over other structures. For K folds the first
// is the jackknife's √((K − 1)/K Σ (xₖ − x̄)²). Without folds it is the root of the expected variance.
func (d *Dependence) spreads(expected float64, change func(Variant) float64) (runs, structure float64) {
	for _, v := range d.Structures {
		structure += change(v) * change(v) / float64(len(d.Structures))
	}
	if len(d.Folds) > 1 {
		expected = float64(len(d.Folds)-1) * stat.PopVariance(lists.Map(d.Folds, change), nil)
	}
	return math.Sqrt(expected), math.Sqrt(structure)
}

// Qualify adds the dependence to the parameters' summaries, and returns the sampler's
// evidence with it. Either d or the evidence may be nil.
func (d *Dependence) Qualify(parameters []Summary, e *sampler.Evidence) *Evidence {
	if d == nil {
		d = new(Dependence)
	}
	for j, own := range d.Parameters {
		parameters[j].EmulatorError, parameters[j].EmulatorWidening = own.Spread()*parameters[j].SD, own.Widening
	}
	if e == nil {
		return nil
	}
	return &Evidence{*e, d.LogEvidence}
}

// Findings judges the dependence, which may be nil.
func (d *Dependence) Findings() []Finding {
	if d == nil {
		return nil
	}
	return check.Dependences(d.Parameters, d.Unexplained)
}
