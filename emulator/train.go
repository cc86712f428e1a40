package emulator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/parallel"
)

// Fit makes an emulator of the runs in one call: [Reduce], then [Train].
func Fit(ctx context.Context, runs Runs, o Options, transformable []bool, progress func(done, total int)) (*Model, error) {
	r, err := reduce(ctx, runs, o, transformable)
	if err != nil {
		return nil, err
	}
	return Train(ctx, runs, r, o, progress)
}

// Train fits a Gaussian process to the components of a reduction of the runs, on
// all cores. A curve whose features move gets a network instead, if that predicts it
// clearly better. progress, if not nil, is told of each finished fit.
func Train(ctx context.Context, runs Runs, r *Reduction, o Options, progress func(done, total int)) (*Model, error) {
	given, inflation, runs := o, 1.0, runs.averaged(o)
	o = o.filled()
	if !o.textbook() {
		inflation = foldedInflation(ctx, runs, r, o)
	}
	m, err := train(ctx, runs, r, o, inflation, progress)
	if err == nil {
		m, err = withNetworks(ctx, runs, given, m)
	}
	if err != nil {
		return nil, err
	}
	m.learnScatter(runs)
	own := runs.subset(m.reduction.about.Used) // a copy, since the caller may reuse its tables
	m.validation = sync.OnceValue(func() Validation { return m.leaveOneOut(own) })
	return m, nil
}

func train(ctx context.Context, runs Runs, r *Reduction, o Options, inflation float64, progress func(done, total int)) (*Model, error) {
	in, x, err := inputsOfRuns(runs, r.about.Used, o)
	if err != nil {
		return nil, err
	}
	n, candidates := r.scores.Dims()
	counted, round := o.Components > 0 || o.Variance > 0, candidates
	if !counted {
		round, candidates = roundSize, min(candidates, affordable(n, chosenFactorBytes))
	}

	info := r.about.Info
	info.Family = pcaGPName
	if !o.textbook() {
		in.features = learnFeatures(ctx, r, x)
		x = in.features.of(x)
		info.describeInputs(in)
	}
	fits, failures := make([]*componentGP, candidates), make([]error, candidates)
	var (
		kept         []*componentGP
		progressLock sync.Mutex
		done         int
	)
	for from := 0; from < candidates; from += round {
		to := min(candidates, from+round)
		err := parallel.Try(ctx, to-from, func(i int) error {
			fits[from+i], failures[from+i] = trainComponent(ctx, r.data(x, from+i), o, in.parameters())
			progressLock.Lock()
			defer progressLock.Unlock()
			if done++; progress != nil {
				progress(done, candidates)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
		for c := from; c < to; c++ {
			if failures[c] != nil {
				info.note("component %d could not be fitted, and counts as dropped: %v", c+1, failures[c])
			} else if fits[c].Index = c; counted || len(kept) == 0 || fits[c].unexplained < (1-leastExplained)*fits[c].signal {
				kept = append(kept, fits[c])
			}
			fits[c] = nil
		}
		if !counted && len(kept) > 0 && enough(kept, info.Explained, to) {
			break
		}
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("no component could be fitted: %w", failures[0])
	}
	if progress != nil {
		progress(candidates, candidates)
	}
	info.DroppedInflation = inflation
	if !o.textbook() {
		// The centre and the vectors were fitted to the runs, so they leave more of a new run out.
		info.DroppedInflation *= optimism(1+len(kept), n)
	}
	for _, t := range kept {
		t.Inflation *= inflation
	}
	info.describe(kept, o)
	unit := runs.Space.ToUnit(linalg.PickRows(runs.X, r.about.Used))
	return newModel(newPCAGP(r, o, in, unit, x, kept, info.DroppedInflation), r, o, info), nil
}

// enough reports whether to stop after the given number of candidates.
func enough(kept []*componentGP, explained []float64, tried int) bool {
	errorSoFar := floats.Sum(explained[:tried])
	for _, t := range kept {
		errorSoFar -= explained[t.Index] * (1 - t.unexplained)
	}
	return kept[len(kept)-1].Index < tried-failuresInARow || floats.Sum(explained[tried:]) < negligibleShare*errorSoFar
}

func (i *Info) describeInputs(in *inputs) {
	var parts []string
	for _, part := range []struct {
		count int
		text  string
	}{{len(in.derived), "from formulas"}, {in.warped(), "stretched at one end"}, {len(in.Directions), "added as learned combinations"}} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.count, " ", part.text))
		}
	}
	if parts != nil {
		i.choose("inputs: %s", strings.Join(parts, ", "))
	}
}

// describe records the kept components and what was chosen for them.
func (i *Info) describe(kept []*componentGP, o Options) {
	var kernels, means []string
	var inflations []float64
	for _, t := range kept {
		i.Processes = append(i.Processes, t.Component)
		kernels, inflations = append(kernels, t.Kernel), append(inflations, t.Inflation)
		if t.Trend > 0 {
			means = append(means, "linear")
		} else {
			means = append(means, "constant")
		}
	}
	i.Components = len(kept)
	if o.Components == 0 && o.Variance == 0 {
		i.choose("components: those that can be predicted")
	}
	i.choose("kernel: %s", tally(kernels))
	i.choose("mean: %s", tally(means))
	if !o.textbook() {
		extremes := slices.Compact([]string{fmt.Sprintf("%.2f", slices.Min(inflations)), fmt.Sprintf("%.2f", slices.Max(inflations))})
		i.choose("variances scaled by %s to match cross-validation", strings.Join(extremes, " to "))
	}
}
