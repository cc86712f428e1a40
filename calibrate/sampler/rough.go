package sampler

// A rough run stops at this R-hat, and is first judged after this many steps.
const roughRhat, roughSteps = 1.1, 8

// rough trims a recipe for [Options.Rough]. Few parameters keep more particles,
// which are cheap there and find the modes.
func (plan recipe) rough(r *run) recipe {
	plan.annealing.particles = max(plan.walkers, wholeBatches(r.dim/2))
	if r.dim <= fewParameters {
		plan.annealing.particles = max(plan.walkers, 4*lanes)
	}
	plan.annealing.travel, plan.warmUp, plan.evidence = 0.5, 2, nil
	plan.hunt, plan.patient = false, false
	return plan
}

// maxRhat is the R-hat that every parameter of this run must fall below.
func (o Options) maxRhat() float64 {
	if o.Rough {
		return roughRhat
	}
	return MaxRhat
}
