package sampler

import (
	"cmp"
	"slices"
)

// A record keeps the steps of frozen Markov chains, thins them to bound memory,
// and judges them at moments when they are predicted to pass.
type record struct {
	Traces []trace
	Total  tally
	// Steps counts each walker's steps, and Halvings how often the traces were halved.
	Steps, Halvings int
	// Check is the step at which to judge next, and Pace the steps in a round.
	Check, Pace int
	// Lag is the shortest autocorrelation time at the last check, in steps.
	Lag float64
}

const (
	// roundCost is about how many evaluations a round makes: few enough to answer
	// an interruption soon, and enough to make waiting for the slowest population cheap.
	roundCost = 8192
	// The traces hold at most drawsPerSample times the asked ESS, plus spareDraws.
	drawsPerSample = 4
	spareDraws     = 1 << 15
	// firstDraws is how many draws the first check sees, in at least firstSteps
	// steps. With few parameters the warm-up costs far more than that, so the first
	// check waits for cheapDraws, which show a thin arm or a light mode better.
	firstDraws = 2048
	cheapDraws = 8192
	firstSteps = 16
)

// extend advances the walkers by one round of steps. It returns the judged
// draws if a check was due or the budget is spent, and nil otherwise.
func (c *record) extend(r *run, walkers [][]*point, walk func(i int, w *worker, ts *tallies, steps int, after func())) *Result {
	width := len(walkers[0])
	if c.Traces == nil {
		c.Traces = make([]trace, r.Populations)
		draws := firstDraws
		if r.dim <= fewParameters {
			draws = min(cheapDraws, 8*r.ESS)
		}
		c.Check, c.Pace = max(draws/(r.Populations*width), firstSteps), minSteps
		if r.Rough {
			c.Check = roughSteps
		}
	}
	thin, steps, before := 1<<c.Halvings, min(c.Pace, c.Check-c.Steps), r.cost()
	c.Total.add(r.sweep(func(i int, w *worker, ts *tallies) {
		step := c.Steps
		walk(i, w, ts, steps, func() {
			if step++; step%thin == 0 {
				c.Traces[i].add(walkers[i])
			}
		})
	}).total())
	c.Steps += steps
	perStep := max((r.cost()-before)/int64(steps), int64(width))
	c.Pace = int(max(min(roundCost, r.Budget-r.cost())/perStep, 1))

	if c.overfull(r, width) {
		for i := range c.Traces {
			c.Traces[i].halve(width)
		}
		c.Halvings++
	}
	if c.Steps < c.Check && !r.spent() {
		return nil
	}
	result := r.judge(collect(c.Traces, width))
	result.Thin, result.Acceptance = 1<<c.Halvings, c.Total.Accepted/max(c.Total.Tries, 1)
	c.Lag = float64(result.Thin) * slices.MinFunc(result.Diagnostics, func(a, b Diagnostics) int { return cmp.Compare(a.Tau, b.Tau) }).Tau
	// Short chains predict poorly, and are cheap to judge again.
	c.Check = int(float64(c.Steps)*min(r.growth(), max(1.5, float64(c.Steps)/100))) + 1
	return result
}

// overfull reports whether to halve the traces: they take too much memory, or
// their draws are so alike that judging all of them is wasted work.
func (c *record) overfull(r *run, width int) bool {
	const alike = 6 // an autocorrelation time, in draws, at which halving loses 3% of the ESS
	kept := c.Steps >> c.Halvings
	return kept >= 4*firstSteps && (kept*width*r.Populations > drawsPerSample*r.ESS+spareDraws || c.Lag > float64(int(alike)<<c.Halvings))
}
