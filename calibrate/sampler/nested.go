package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// nested is nested sampling (Skilling 2006). Each population is a run of its
// own. If the ESS is short at the end, a further pass adds live points: runs
// merge exactly, as one with the live points of both (Higson et al. 2019).
type nested struct {
	Live   [][]*point
	Kernel kernel
	// Size is the number of live points per population in this pass, LogVolume
	// the prior mass that they enclose, and LogFound the evidence outside it.
	Size                int
	Sizes               int // summed over the passes
	LogVolume, LogFound float64
	// Dead holds each population's discarded points, Births the floors that all
	// its points were drawn above, and LogShares the prior mass of each pass's start.
	Dead      [][]*point
	Births    [][]float64
	LogShares []float64
}

func (s *nested) advance(r *run) (*Result, error) {
	if s.Live == nil {
		s.begin(r)
		return nil, nil
	}
	// Half of the live points die at once, so that their successors form a
	// batch. Ties die together, which is right on a plateau (Fowlie et al. 2021).
	all := slices.Concat(s.Live...)
	lists.SortBy(all, (*point).like)
	floor, top := all[len(all)/2].Like, all[len(all)-1].Like
	if floor == top { // the upper half is one plateau: close in on it, if anything is left outside
		floor = all[max(slices.IndexFunc(all, func(p *point) bool { return p.Like == top })-1, 0)].Like
	}
	finished := floor == top || s.LogVolume+top < s.LogFound+logRemainingEvidence
	if finished || r.budgetSpent() {
		return s.end(r, finished), nil
	}

	dying := slices.IndexFunc(all, func(p *point) bool { return p.Like > floor })
	for i, p := range all[:dying] {
		live := float64(len(all) - i)
		s.LogFound, s.LogVolume = numeric.LogAdd(s.LogFound, s.LogVolume+p.Like-math.Log(live)), s.LogVolume-1/live
	}
	s.Kernel.Level = level{Floor: floor}
	// Too few survivors would give too narrow a fit, which slice moves cannot leave.
	s.Kernel.refit(all[min(dying, len(all)-2*r.dim-8):], nil)
	r.each(func(i int, w *worker) { s.replace(i, w, all[dying:]) })
	return nil, nil
}

func (s *nested) begin(r *run) {
	if s.Size == 0 {
		s.Size = wholeBatches(max(256, 12*r.dim))
		s.Dead, s.Births = make([][]*point, r.Populations), make([][]float64, r.Populations)
	}
	live, logShares, ok := r.explorePrior(s.Size)
	if !ok {
		return
	}
	s.Live, s.LogShares, s.LogVolume, s.LogFound = live, append(s.LogShares, logShares...), 0, logZero
	s.Sizes += s.Size
	for i := range s.Births {
		s.Births[i] = append(s.Births[i], slices.Repeat([]float64{logZero}, len(live[i]))...)
	}
}

// replace discards a population's points at or below the floor, and draws as many
// from the prior above it. Copies of survivors get independence proposals from the
// mixture fitted to the live points, and then slice moves if too few were accepted.
func (s *nested) replace(i int, w *worker, anySurvivors []*point) {
	const (
		maxProposals       = 12
		slicesPerParameter = 4
		maxUnmoved         = 0.02 // share of copies that may be expected to accept no proposal
	)
	k, survivors := &s.Kernel, []*point{}
	for _, p := range s.Live[i] {
		if p.Like > k.Level.Floor {
			survivors = append(survivors, p)
		} else {
			s.Dead[i] = append(s.Dead[i], p)
		}
	}
	if s.Live[i] = survivors; len(survivors) >= s.Size {
		return
	}
	parents := survivors
	if len(parents) == 0 {
		parents = anySurvivors
	}
	born := make([]*point, s.Size-len(survivors))
	for n := range born {
		born[n] = parents[w.rand.IntN(len(parents))].clone()
	}
	unmoved := 1.0
	for n := 0; n < maxProposals && unmoved > maxUnmoved; n++ {
		var t moveStats
		w.independenceStep(k, born, &t)
		unmoved *= 1 - t.Accepted/t.Tries
	}
	if unmoved > maxUnmoved {
		w.slices(k.Level, born, int(math.Ceil(slicesPerParameter*float64(w.dim)*math.Sqrt(unmoved))), func(_ int, y []float64) *mixture.Gaussian {
			floats.Scale(1/floats.Norm(w.normal(y), 2), y)
			return k.Mixture.Components[mixture.Pick(k.Mixture.LogWeights, w.rand)]
		})
	}
	s.Live[i] = append(survivors, born...)
	s.Births[i] = append(s.Births[i], slices.Repeat([]float64{k.Level.Floor}, len(born))...)
}

// end closes a pass, and returns the result unless another is needed.
func (s *nested) end(r *run, finished bool) *Result {
	runs, samples, logEvidence := make([]shells, r.Populations), make([]weightedSample, r.Populations), make([]float64, r.Populations)
	variance, count := 0.0, float64(r.Populations)
	for i := range runs {
		s.Dead[i] = append(s.Dead[i], s.Live[i]...)
		runs[i] = newShells(s.Dead[i], s.Births[i])
		samples[i], logEvidence[i] = runs[i].weightedSample, floats.LogSumExp(runs[i].LogWeights)
		own, _ := runs[i].variance(func(*point) float64 { return 1 })
		variance += own / count
	}
	s.Live = nil
	result := r.resampledResult(samples)
	for j := range result.Diagnostics {
		addVolumeError(&result.Diagnostics[j], runs, j, mat.Col(nil, j, result.Draws))
	}
	variance = max(variance, stat.Variance(logEvidence, nil))/count + stat.Variance(s.LogShares, nil)/float64(len(s.LogShares))
	result.Evidence = &Evidence{stat.Mean(logEvidence, nil) + numeric.LogMeanExp(s.LogShares), math.Sqrt(variance)}
	if r.checkConvergence(result); !finished {
		r.outOfBudget(result, "before the live points reached the posterior's peak")
	}
	// A further pass is only as large as the budget can finish.
	growth := min(r.growth()-1, 0.8*float64(r.Budget-r.cost())/float64(r.cost()))
	if r.final(result) || growth < 0.1 {
		return result
	}
	s.Size = wholeBatches(max(int(growth*float64(s.Sizes)), 8*lanes))
	return nil
}

// shells are a run's dead points in order, each weighted by its likelihood times
// its shell of prior mass, with the number of points alive when it died.
type shells struct {
	weightedSample
	alive []float64
}

// newShells sorts a run's points and births. With n points alive, a death shrinks
// the prior mass X by n/(n + 1).
func newShells(dead []*point, births []float64) (s shells) {
	lists.SortBy(dead, (*point).like)
	slices.Sort(births)
	born, logVolume := 0, 0.0
	for i, p := range dead {
		for born < len(births) && births[born] < p.Like {
			born++
		}
		s.alive = append(s.alive, float64(born-i))
		logShrink := -math.Log1p(1 / s.alive[i])
		if i == len(dead)-1 {
			logShrink = logZero // the last point takes all that is left
		}
		s.add(p, p.Like+logVolume+math.Log(-math.Expm1(logShrink)))
		logVolume += logShrink
	}
	return s
}

// variance returns that of Σ w f over normalised weights w, and the part of it
// that exact weights would have too. Each death's true shrinkage is unknown by
// 1/n in log X, which scales all that lies further in and changes its own shell.
func (s shells) variance(f func(*point) float64) (total, sampling float64) {
	logZ, inside := floats.LogSumExp(s.LogWeights), 0.0
	for i, p := range slices.Backward(s.Points) {
		term := math.Exp(s.LogWeights[i]-logZ) * f(p)
		if i < len(s.Points)-1 {
			effect := inside/s.alive[i] - term
			total, sampling = total+effect*effect, sampling+term*term
		}
		inside += term
	}
	return total, sampling
}

// addVolumeError adds to parameter j's Monte Carlo error what the unknown prior
// masses cause, which the draws do not show.
func addVolumeError(d *Diagnostics, runs []shells, j int, draws []float64) {
	mean, variance := stat.MeanVariance(draws, nil)
	extra := 0.0
	for _, run := range runs {
		total, sampling := run.variance(func(p *point) float64 { return p.X[j] - mean })
		extra += max(total-sampling, 0) / float64(len(runs)*len(runs))
	}
	if extra > 0 && variance > 0 && d.ESS > 0 {
		d.ESS, d.MCSE = 1/(1/d.ESS+extra/variance), math.Sqrt(d.MCSE*d.MCSE+extra)
	}
}
