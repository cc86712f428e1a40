package sampler

import (
	"slices"

	"github.com/emucal/emucal/calibrate/sampler/internal/diagnostics"
	"github.com/emucal/emucal/internal/lists"
)

// A trace holds the draws of one population, step after step.
type trace struct{ X, Prior, Like []float64 }

// with returns the trace with the points appended.
func (t trace) with(points []*point) trace {
	for _, p := range points {
		t.X, t.Prior, t.Like = append(t.X, p.X...), append(t.Prior, p.Prior), append(t.Like, p.Like)
	}
	return t
}

// halve keeps every second step.
func (t *trace) halve(walkers int) {
	steps := len(t.Like) / walkers
	for _, values := range []*[]float64{&t.X, &t.Prior, &t.Like} {
		width := len(*values) / steps
		for s := range steps / 2 {
			copy((*values)[s*width:], (*values)[(2*s+1)*width:(2*s+2)*width])
		}
		*values = (*values)[:steps/2*width]
	}
}

// A recorder stores the steps of Markov chains after warm-up. It thins them to
// bound memory, and checks convergence when the check is predicted to pass.
type recorder struct {
	Traces []trace
	Total  moveStats
	// Steps counts each walker's steps, and Halvings how often the traces were halved.
	Steps, Halvings       int
	NextCheck, RoundSteps int
	// MinTau is the shortest autocorrelation time at the last check, in steps.
	MinTau float64
}

// maxDraws is the most draws that a result holds.
func (o Options) maxDraws() int { return 4*o.ESS + 1<<15 }

// extend advances the walkers by one round of steps. It returns the diagnosed
// draws if a check was due or the budget is spent, and nil otherwise.
func (c *recorder) extend(r *run, walkers [][]*point, walk func(i int, w *worker, stats *sweepStats, steps int, afterStep func())) *Result {
	const (
		// About this many evaluations make a round: few enough to answer an interruption
		// soon, and enough that waiting for the slowest population costs little.
		roundCost = 8192
		// Beyond this autocorrelation time, in draws, halving loses under 3% of the ESS.
		maxTau = 6
	)
	width := len(walkers[0])
	if c.Traces == nil {
		draws := firstDraws
		if r.dim <= fewParameters && !r.costly() {
			draws = min(firstDrawsIfCheap, 8*r.ESS)
		}
		c.Traces, c.NextCheck, c.RoundSteps = make([]trace, r.Populations), max(draws/(r.Populations*width), firstSteps), diagnostics.MinSteps
		if r.Quick {
			c.NextCheck = firstStepsIfQuick
		}
	}
	thin, steps, before := 1<<c.Halvings, min(c.RoundSteps, c.NextCheck-c.Steps), r.cost()
	c.Total.add(r.sweep(func(i int, w *worker, stats *sweepStats) {
		step := c.Steps
		walk(i, w, stats, steps, func() {
			if step++; step%thin == 0 {
				c.Traces[i] = c.Traces[i].with(walkers[i])
			}
		})
	}).total())
	c.Steps += steps
	perStep := max((r.cost()-before)/int64(steps), int64(width))
	c.RoundSteps = int(max(min(roundCost, r.Budget-r.cost())/perStep, 1))

	if kept := c.Steps / thin; kept >= 4*firstSteps && (kept*width*r.Populations > r.maxDraws() || c.MinTau > float64(maxTau*thin)) {
		for i := range c.Traces {
			c.Traces[i].halve(width)
		}
		c.Halvings++
	}
	if c.Steps < c.NextCheck && !r.budgetSpent() {
		return nil
	}
	result := r.newResult(c.Traces, width)
	result.Thin, result.Acceptance = 1<<c.Halvings, c.Total.Accepted/max(c.Total.Tries, 1)
	c.MinTau = float64(result.Thin) * slices.Min(lists.Map(result.Diagnostics, func(d Diagnostics) float64 { return d.Tau }))
	// Short chains predict poorly, and are cheap to check again.
	c.NextCheck = int(float64(c.Steps)*min(r.growth(), max(1.5, float64(c.Steps)/100))) + 1
	return result
}

// pointsOf returns up to about limit of a result's draws, as whole steps spread evenly over each chain.
func (p *problem) pointsOf(r *Result, limit int) (points []*point) {
	rows := len(r.LogPrior)
	length, stride := rows/r.Chains, (rows+limit-1)/limit
	for i := range rows {
		if i%length/r.Walkers%stride == 0 {
			q := newPoint(p.dim).setX(p.box, r.Draws.RawRowView(i))
			q.Prior, q.Like = r.LogPrior[i], r.LogLikelihood[i]
			points = append(points, q)
		}
	}
	return points
}
