package sampler

import (
	"math"
	"reflect"
	"slices"

	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// selectWalkers picks each population's walkers from its particles, usually at random.
//
// A local move would keep the shares of the modes that it began with, and its
// populations would seem to agree. So each of them starts in one place, as far as
// possible from the others, and R-hat shows whether they meet.
func (m *mcmc) selectWalkers(r *run, c chainConfig) {
	a, k := &m.Annealer, &m.Annealer.Kernel
	if k.Missed.Components == nil { // otherwise the particles are no fair sample
		m.History = cloneAll(slices.Concat(a.Particles...))
	}
	var starts []*point
	for i, particles := range a.Particles {
		w := r.workers[i]
		w.rand.Shuffle(len(particles), reflect.Swapper(particles))
		if c.local {
			start := w.farthestParticle(k, particles, starts)
			starts = append(starts, start)
			lists.SortBy(particles, func(p *point) float64 { return k.Global.SquaredDistance(w.y, p.Z, start.Z) })
		}
		m.Walkers = append(m.Walkers, particles[:c.walkers:c.walkers])
	}
	a.Particles = nil
}

// farthestParticle returns a particle of the mixture's component whose mean is
// farthest from the others. Components with very few particles are passed over.
func (w *worker) farthestParticle(k *kernel, particles, others []*point) *point {
	precond, members := w.precondition(k, particles, true), make([]int, len(k.Mixture.Components))
	best, farthest := particles[0], 0.0
	for i, p := range particles {
		if members[precond.components[i]]++; members[precond.components[i]] != lanes/4 || len(others) == 0 {
			continue
		}
		nearest := slices.Min(lists.Map(others, func(q *point) float64 { return k.Global.SquaredDistance(w.y, precond.of(i).Mean, q.Z) }))
		if nearest > farthest {
			best, farthest = p, nearest
		}
	}
	return best
}

// warmUp makes one sweep that tunes the step sizes. Once the walkers have covered
// the jump distance c.warmUp, it fits the kernel to their history.
func (m *mcmc) warmUp(r *run, c chainConfig) {
	// The jump distances between the positions kept, and of one batch of walkers before a long run.
	const spacing, longWarmUp = 0.5, 18
	// Walkers that barely move must still finish.
	minProgress := 1 / float64(50+2*r.dim)
	r.follow(m.Annealer.Kernel.surrogate())
	distance := m.Annealer.tuningSweep(r, c.move, m.Walkers)
	r.follow(nil)
	if m.Fitted {
		m.Sweeps++
		return
	}
	before := m.JumpDistance
	m.JumpDistance += numeric.Clamp(distance, minProgress, 1)
	if math.Floor(m.JumpDistance/spacing) > math.Floor(before/spacing) {
		m.History = append(m.History, cloneAll(slices.Concat(m.Walkers...))...)
	}
	if m.Annealer.Kernel.longRun(r) {
		c.warmUp = max(c.warmUp, longWarmUp*lanes/float64(c.walkers))
	}
	if m.JumpDistance >= c.warmUp && m.History != nil {
		m.refit(r, c, m.History)
	}
}

func (m *mcmc) refit(r *run, c chainConfig, points []*point) {
	k := &m.Annealer.Kernel
	// With few parameters the mixture follows any shape. Missed modes were fitted
	// in the present coordinates, which must then stay.
	if r.dim <= fewParameters || k.Missed.Components != nil {
		k.refit(points, nil)
	} else {
		m.Marginals = k.refitGaussianised(r.workers[0], points)
		r.box.Marginals = m.Marginals
		for i, walkers := range m.Walkers {
			m.Walkers[i] = inCoordinates(r.box, walkers)
		}
	}
	switch {
	case k.OnSurrogate:
		k.chooseSurrogate(r, points, maxApproximationError)
		r.reevaluate(k.Level, m.Walkers)
		r.follow(nil)
	case !c.local:
		k.fitApproximation(r, points)
	}
	m.History, m.Sweeps, m.Fitted = nil, 0, true
}

// restartIfSlow discards the draws and refits the kernel to them, if their ESS is
// far below what their jump distance implies. The walkers have then found a region
// that the warm-up missed. Each start lasts four times as long as the one before.
func (m *mcmc) restartIfSlow(r *run, c chainConfig, result *Result) {
	const (
		minSteps, fitPoints = 128, 8192
		slow                = 12 // jump distance per effective sample; 2 is usual
	)
	// A surrogate gets one more try, which costs so little that the steps within its transitions count.
	k, steps, each := &m.Annealer.Kernel, m.Recorder.Steps, 1
	retry := k.SurrogateSteps > 0 && !k.Restarted
	if retry {
		each = k.SurrogateSteps
	}
	if steps*each < max(m.RestartAfter, minSteps) || r.cost() > r.Budget/4 ||
		r.Progress.ESS > float64(r.ESS)/3 || m.Recorder.Total.JumpDistance*float64(each) < slow*r.Progress.ESS {
		return
	}
	k.OnSurrogate = retry
	k.Restarted, k.SurrogateSteps = true, 0
	m.refit(r, c, r.pointsOf(result, fitPoints))
	m.RestartAfter, m.Annealer.Steps, m.Recorder = 4*steps*each, m.Annealer.Steps+steps, recorder{}
}

// inCoordinates returns copies of the points with the same X, and the Z of the given box.
func inCoordinates(b transform.Box, points []*point) []*point {
	return lists.Map(points, func(p *point) *point {
		moved := p.clone().setX(b, p.X)
		copy(moved.X, p.X)
		return moved
	})
}

// refitGaussianised refits the kernel in coordinates that make each marginal near
// normal, and returns their maps. Such maps can also bend a straight ridge. If the
// fit is better without them, it keeps that one and returns nil.
func (k *kernel) refitGaussianised(w *worker, points []*point) []transform.Piecewise {
	// In log density per point: what the single Gaussian must gain, and what the
	// mixture may lose, as it does when it then needs fewer components.
	const minGain, maxLoss = 0.05, 0.7
	box := transform.Box{Low: w.box.Low, High: w.box.High}
	points = inCoordinates(box, points)
	for j := range w.dim {
		box.Marginals = append(box.Marginals, transform.Gaussianise(lists.Map(points, func(p *point) float64 { return p.Z[j] })))
	}
	misfit := func(k *kernel, points []*point) (ofGaussian, ofMixture float64) {
		k.refit(points, nil)
		for _, p := range points {
			ofGaussian += p.Jacobian / float64(len(points))
			ofMixture += w.logWeight(tempered(0), k.Mixture, p) / float64(len(points))
		}
		return ofGaussian + k.Global.LogDet, ofMixture
	}
	other := *k
	plainGaussian, plainMixture := misfit(k, points)
	if ofGaussian, ofMixture := misfit(&other, inCoordinates(box, points)); ofGaussian < plainGaussian-minGain && ofMixture < plainMixture+maxLoss {
		*k = other
		return box.Marginals
	}
	return nil
}
