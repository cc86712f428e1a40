package sampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

const (
	// maxFound bounds the modes that a hunt adds to a mixture.
	maxFound = 4
	// A mode is lost if the posterior there stands this far above the mixture,
	// and matters if it has this share of the evidence, both in logarithm.
	uncovered, leastShare = 3, -6
	// huntSteps bounds each climb.
	huntSteps = 40
)

// hunt looks for modes that annealing has lost, and has jumps propose them from
// now on. A mode far narrower than another has next to no weight while β is
// small, so no particle stays in it, but a climb from the prior still ends there.
// It has its own random streams, so a hunt that finds nothing changes no draw.
func (a *annealer) hunt(r *run) {
	k, logZ, shape := &a.Kernel, logMeanExp(a.LogEvidence), newStudent(r.dim)
	excess := func(w *worker, p *point) float64 { return w.logWeight(posterior, k.Jumps, shape, p) - logZ }
	for i, w := range r.workers {
		defer func(own *rand.Rand) { w.rand = own }(w.rand)
		w.rand = rng.New(r.seed, "hunt", i)
	}
	lost := func(w *worker, p *point) bool {
		// A short annealing fits roughly, so there an excess within the particles' cloud shows nothing.
		const sigmas = 6 // of a χ²
		dim := float64(r.dim)
		return excess(w, p) > uncovered && (!r.dear() || k.Whole.whiten(w.vector(), p.Z) > dim+sigmas*math.Sqrt(2*dim))
	}
	starts, prior := r.huntingGround(lost)
	if starts == nil {
		return
	}
	frames := make([][]*gaussian, len(starts))
	r.each(func(i int, w *worker) {
		c := w.ascent(huntSteps)
		// Ground that the mixture covers leads to a mode that it has.
		c.arrived = func(p *point) bool { return math.Abs(excess(w, p)) < uncovered/2 }
		for _, p := range starts[i] {
			frames[i] = append(frames[i], c.run(p, prior))
		}
	})
	w := r.workers[0]
	for i := range frames {
		for n, frame := range frames[i] {
			if top := starts[i][n]; len(k.Found.Parts) < maxFound && lost(w, top) && posterior.density(top)+logMass(frame) > logZ+3*leastShare {
				frame = w.hessianFrame(w.hessianFrame(frame))
				if logShare := posterior.density(top) + logMass(frame) - logZ; logShare > leastShare {
					// Enough weight to be proposed often, and never most of it.
					k.Found.Parts, k.Found.LogWeights = append(k.Found.Parts, frame), append(k.Found.LogWeights, min(max(logShare, -2), 0))
					k.assemble()
				}
			}
		}
	}
}

// huntingGround returns each population's starts for climbs, and a frame for the
// prior. Both are nil if a worker failed.
func (r *run) huntingGround(lost func(*worker, *point) bool) (starts [][]*point, prior *gaussian) {
	const (
		randomStarts, isolatedStarts = 8, 4
		// With few parameters, four populations' draws hit 98% of the basins that
		// fill a thousandth of the prior.
		denseDraws = 1024
	)
	draws := lanes
	if r.dim <= fewParameters {
		draws = denseDraws
	}
	starts, _, ok := r.populate(draws)
	if !ok {
		return nil, nil
	}
	all := slices.Concat(starts...)
	prior = newCloud(all, nil).gaussian()
	var standIn Gradient
	if r.dear() {
		var near trace
		near.add(all)
		standIn = r.target.(Approximable).Approximate(mat.NewDense(len(all), r.dim, near.X))
	}
	r.each(func(i int, w *worker) {
		switch own := starts[i]; {
		case standIn != nil: // exact climbs are dear, and only finish the promising ones
			w.swarm(own, standIn, prior)
			own = slices.DeleteFunc(own, func(p *point) bool { return !lost(w, p) })
			sortBy(own, func(p *point) float64 { return -posterior.density(p) })
			starts[i] = own[:min(len(own), 2)]
		case r.dim <= fewParameters:
			starts[i] = append(own[:randomStarts:randomStarts], isolated(own[randomStarts:], isolatedStarts, prior)...)
		default:
			starts[i] = own[:randomStarts]
		}
	})
	return starts, prior
}

// isolated returns the n points that lie farthest from any of a higher
// likelihood. Each is likely to have a basin to itself (Preuss 2010).
func isolated(points []*point, n int, frame *gaussian) []*point {
	sortBy(points, func(p *point) float64 { return -p.Like })
	// Quantiles of the frame spread the points evenly, so that those in its tails do not seem remote.
	places := make([][]float64, len(points))
	for i, p := range points {
		places[i] = make([]float64, len(p.Z))
		frame.whiten(places[i], p.Z)
		for j, y := range places[i] {
			places[i][j] = math.Erf(y / math.Sqrt2)
		}
	}
	farthest, gap := make([]ranked, n), make([]float64, len(frame.Mean)) // by rising squared distance
	for i, place := range places {
		nearest := math.Inf(1)
		for higher := i - 1; higher >= 0 && nearest > farthest[0].value; higher-- {
			floats.SubTo(gap, place, places[higher])
			nearest = min(nearest, linalg.Dot(gap, gap))
		}
		if nearest > farthest[0].value {
			farthest[0] = ranked{nearest, i}
			slices.SortFunc(farthest, byValue)
		}
	}
	picked := make([]*point, n)
	for i, f := range farthest {
		picked[i] = points[f.row].clone()
	}
	return picked
}

// swarm moves a batch of points uphill on a stand-in, all at once, and then
// evaluates them exactly. Each follows its gradient in the frame, by the step
// that suits the curvature of its last one (Barzilai and Borwein 1988).
func (w *worker) swarm(points []*point, standIn Gradient, frame *gaussian) {
	const retreat, advance = 0.25, 3 // of a step that loses, and of one over hollow ground
	trials, next := w.spare(0, len(points)), make([]float64, w.dim)
	slopes, lengths := mat.NewDense(len(points), w.dim, nil), make([]float64, len(points))
	for step := range huntSteps {
		for i, trial := range trials {
			frame.offset(trial.Z, points[i].Z, floats.ScaleTo(next, lengths[i], slopes.RawRowView(i)))
		}
		w.steer(trials, 1, standIn, frame)
		for i, trial := range trials {
			if trial.Like == impossible || step > 0 && posterior.density(trial) < posterior.density(points[i]) {
				lengths[i] *= retreat
				continue
			}
			slope := slopes.RawRowView(i)
			clear(next)
			frame.pull(next, trial.grad)
			switch squared := linalg.Dot(slope, slope); {
			case step == 0:
				lengths[i] = 1 / max(floats.Norm(next, 2), 1)
			case squared > linalg.Dot(slope, next):
				lengths[i] *= squared / (squared - linalg.Dot(slope, next))
			default:
				lengths[i] *= advance
			}
			copy(slope, next)
			points[i].set(trial)
		}
	}
	w.evaluate(points)
}

// logMass is the logarithm of the integral of a gaussian whose peak is 1.
func logMass(g *gaussian) float64 { return g.LogDet + float64(len(g.Mean))*logSqrt2Pi }
