package sampler

// autoRecipe anneals with the blend of moves, samples with it, and bridges to the evidence.
func autoRecipe(r *run) recipe {
	plan := recipe{annealing: thoroughAnnealing(r), move: blend, walkers: lanes, warmUp: 20, hunt: true, patient: r.dim <= fewParameters}
	// An emulator of many parameters is dear, and its posterior smooth. Elsewhere
	// more particles are cheap insurance against a narrow mode or a thin arm.
	if r.dear() {
		plan.annealing.particles, plan.annealing.travel, plan.warmUp = max(6*lanes, wholeBatches(4*r.dim)), 0.5, 6
	}
	// A long run repays a better fit.
	plan.warmUp = max(plan.warmUp, min(float64(r.ESS)/500, 60))
	plan.evidence = func(m *markov, r *run, result *Result) *Evidence {
		return r.bridge(m.Annealer.Kernel.Jumps, result, m.Annealer.evidence(plan.annealing))
	}
	return plan
}

// fewParameters is the dimension up to which particles can cover a prior densely.
const fewParameters = 8

// dear reports whether the target is an emulator of many parameters.
func (p *problem) dear() bool { return p.emulated && p.dim > fewParameters }

func thoroughAnnealing(r *run) annealing {
	particles := 512
	if r.dim > fewParameters {
		particles = max(256, wholeBatches(4*r.dim))
	}
	return annealing{particles: particles, move: blend, travel: 1.2, standIn: true}
}

// smcRecipe spends its effort on the annealing, whose weights give the evidence,
// and keeps many particles moving for a few steps.
func smcRecipe(r *run) recipe {
	plan := recipe{annealing: thoroughAnnealing(r), move: blend, walkers: 8 * lanes}
	plan.annealing.particles, plan.annealing.travel = max(1024, wholeBatches(32*r.dim)), 3
	plan.evidence = func(m *markov, _ *run, _ *Result) *Evidence { return m.Annealer.evidence(plan.annealing) }
	return plan
}

// localRecipe starts a move that cannot cross between modes from annealed
// particles, so that no walker is left stranded far from the posterior's mass.
func localRecipe(r *run, m move) recipe {
	plan := recipe{annealing: autoRecipe(r).annealing, move: m, walkers: lanes, warmUp: 4, local: true}
	// The particles give only a start and a frame, and no evidence or weights of modes.
	plan.annealing.particles = min(plan.annealing.particles, max(8*lanes, wholeBatches(4*r.dim)))
	plan.annealing.travel = min(plan.annealing.travel, 0.7)
	return plan
}

func hmcRecipe(r *run) recipe {
	plan := localRecipe(r, hamiltonian)
	plan.divergences = true
	return plan
}
