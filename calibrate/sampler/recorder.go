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

// firstCheck returns the steps that so many walkers of each population make before convergence is first checked.
func (r *run) firstCheck(walkers int) int {
	draws := firstDraws
	switch {
	case r.Quick && r.expensive(): // each step is then nearly a fresh draw
		return diagnostics.MinSteps
	case r.Quick:
		return firstStepsIfQuick
	case r.expensive():
		draws = firstDrawsIfExpensive
	case r.dim <= fewParameters && !r.costly:
		draws = min(firstDrawsIfCheap, 8*r.ESS)
	}
	return max(draws/(r.Populations*walkers), firstSteps)
}

// A walk makes some steps in every population, and calls afterStep with a population's index after each of its own.
type walk func(steps int, afterStep func(i int)) *sweepStats

// extend advances the walkers by one round of steps. It returns the diagnosed
// draws if a check was due or the budget is spent, and nil otherwise.
func (c *recorder) extend(r *run, walkers [][]*point, walk walk) *Result {
	const (
		// About this many evaluations make a round: few enough to answer an interruption
		// soon, and enough that waiting for the slowest population costs little.
		roundCost = 8192
		// Beyond this autocorrelation time, in draws, halving loses under 3% of the ESS.
		maxTau = 6
	)
	width := len(walkers[0])
	if c.Traces == nil {
		c.Traces, c.NextCheck, c.RoundSteps = make([]trace, r.Populations), r.firstCheck(width), diagnostics.MinSteps
	}
	thin, steps, before := 1<<c.Halvings, min(c.RoundSteps, c.NextCheck-c.Steps), r.cost()
	made := make([]int, r.Populations)
	c.Total.add(walk(steps, func(i int) {
		if made[i]++; (c.Steps+made[i])%thin == 0 {
			c.Traces[i] = c.Traces[i].with(walkers[i])
		}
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
	// Short chains predict poorly, and are cheap to check again unless they have many walkers.
	growsFaster := 1.0
	if r.expensive() {
		growsFaster = float64(r.ESS) / defaultESS
	}
	c.NextCheck = int(float64(c.Steps)*min(r.growth(), max(1.5, float64(c.Steps)/100*growsFaster))) + 1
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
