package sampler

import (
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

const maxDepth = 9

func nutsConfig(r *run) chainConfig {
	c := localConfig(r, nuts)
	// Single trees vary tenfold in size. Over 32 of them the walkers do about equal work.
	c.multiStep, c.minRoundSteps = nutsSteps, 32
	return c
}

// A tree is one walker's No-U-Turn trajectory (Hoffman and Gelman 2014), with
// multinomial sampling (Betancourt 2017). It grows a leaf at a time and without
// recursion, so that all walkers' leaves are evaluated as one batch.
type tree struct {
	ends [2]*trajectory // backward and forward
	end  int            // the one that is growing
	// The subtree that is doubling the tree will have 2^depth leaves, and leaf is its next.
	depth, leaf int
	// draws are the samples of the walker's finished trees.
	draws []*point

	// Of the whole tree, and of the subtree that is doubling it: the sampled
	// point, the log of the summed weights and the summed momenta.
	sample, subSample       *point
	logWeight, subLogWeight float64
	momentum, subMomentum   []float64
	// openSubtrees[n] holds the first momentum of the open subtree of 2ⁿ leaves, and the
	// sum of the momenta before it.
	openSubtrees [maxDepth][2][]float64

	acceptSum, leaves float64
}

func newTree(dim int) *tree {
	t := &tree{ends: [2]*trajectory{newTrajectory(dim), newTrajectory(dim)}, sample: newPoint(dim), subSample: newPoint(dim),
		momentum: make([]float64, dim), subMomentum: make([]float64, dim)}
	for n := range t.openSubtrees {
		t.openSubtrees[n] = [2][]float64{make([]float64, dim), make([]float64, dim)}
	}
	return t
}

// nuts is the move of the method nuts.
func nuts(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	nutsSteps(w, k, walkers, stats, 1, func() {})
}

// nutsSteps builds a number of trees for each walker. A walker that ends one
// starts its next at once, so that batches stay full beside a deep tree.
func nutsSteps(w *worker, k *kernel, walkers []*point, stats *sweepStats, steps int, afterStep func()) {
	const targetRate = 0.9
	s, leaves := &stats[otherMove], w.scratchCopies(0, walkers...)
	for len(w.trees) < len(walkers) {
		w.trees = append(w.trees, newTree(w.dim))
	}
	w.evaluateGradient(leaves, k.Level.Beta, nil, k.Global)
	growing := slices.Clone(w.trees[:len(walkers)])
	for i, t := range growing {
		t.sample.setWithGradient(leaves[i])
		t.draws = t.draws[:0]
		t.reset(w, k)
	}
	for len(growing) > 0 {
		for n, t := range growing {
			t.ends[t.end].beginStep(leaves[n])
		}
		w.evaluateGradient(leaves[:len(growing)], k.Level.Beta, nil, k.Global)
		for n, t := range growing {
			if !t.extend(w, k.Level, leaves[n], s) {
				s.observe(t.acceptSum/t.leaves, targetRate)
				t.draws = append(t.draws, t.sample.clone())
				t.reset(w, k)
			}
		}
		growing = slices.DeleteFunc(growing, func(t *tree) bool { return len(t.draws) == steps })
	}
	for step := range steps {
		for i, p := range walkers {
			w.acceptOrReject(k, p, w.trees[i].draws[step], 0, s)
		}
		afterStep()
	}
}

// reset starts a new tree at the sampled point.
func (t *tree) reset(w *worker, k *kernel) {
	// A rotation by a large angle could skip over a U-turn.
	const shortening = 0.5
	// Some trees take far shorter steps, to get into and out of curved tails.
	const shortShare, shortFactor = 0.15, 0.35
	step := shortening * (0.9 + 0.2*w.rand.Float64()) * k.step(otherMove)
	if w.rand.Float64() < shortShare {
		step *= shortFactor
	}
	root, backward, forward := t.sample, t.ends[0], t.ends[1]
	backward.start(w, k.Level, k.Global, root, -step)
	forward.start(w, k.Level, k.Global, root, step)
	copy(backward.p, forward.p)
	backward.startEnergy = forward.startEnergy
	copy(t.momentum, forward.p)
	t.logWeight, t.acceptSum, t.leaves = 0, 0, 0
	t.startSubtree(w, 0)
}

// startSubtree begins a subtree at a random end.
func (t *tree) startSubtree(w *worker, depth int) {
	t.depth, t.leaf, t.end, t.subLogWeight = depth, 0, w.rand.IntN(2), logZero
	clear(t.subMomentum)
}

// extend adds a point that has its gradient to the tree, and reports whether that may go on.
func (t *tree) extend(w *worker, l level, at *point, s *moveStats) bool {
	if !t.addLeaf(w, l, at, s) {
		return false
	}
	if t.leaf++; t.leaf < 1<<t.depth {
		return true
	}
	if !t.mergeSubtree(w) || t.depth+1 == maxDepth {
		return false
	}
	t.startSubtree(w, t.depth+1)
	return true
}

// addLeaf adds the next leaf to the subtree, and reports whether that may go on.
func (t *tree) addLeaf(w *worker, l level, at *point, s *moveStats) bool {
	h := t.ends[t.end]
	t.leaves++
	if at.Like == logZero {
		t.acceptSum += 0.75 // a rejected point says little about the step size
		return false
	}
	h.endStep(at)
	logWeight := h.startEnergy - h.energy(l, at)
	if t.acceptSum += acceptProbability(logWeight); !(logWeight > -maxEnergyError) {
		s.Divergences++
		return false
	}
	t.subLogWeight = numeric.LogAdd(t.subLogWeight, logWeight)
	if w.accept(logWeight - t.subLogWeight) {
		t.subSample.setWithGradient(at)
	}
	// A leaf opens a subtree for each trailing 0 of its number, and closes one for each trailing 1.
	for n := 1; n <= min(bits.TrailingZeros(uint(t.leaf)), t.depth); n++ {
		copy(t.openSubtrees[n][0], h.p)
		copy(t.openSubtrees[n][1], t.subMomentum)
	}
	floats.Add(t.subMomentum, h.p)
	for n := 1; n <= bits.TrailingZeros(uint(t.leaf+1)); n++ {
		if uTurn(t.openSubtrees[n][0], h.p, floats.SubTo(w.y, t.subMomentum, t.openSubtrees[n][1])) {
			return false
		}
	}
	return true
}

// mergeSubtree joins a finished subtree to the tree, and reports whether that may double again.
func (t *tree) mergeSubtree(w *worker) bool {
	if w.accept(t.subLogWeight - t.logWeight) {
		t.sample.setWithGradient(t.subSample)
	}
	t.logWeight = numeric.LogAdd(t.logWeight, t.subLogWeight)
	floats.Add(t.momentum, t.subMomentum)
	return !uTurn(t.ends[0].p, t.ends[1].p, t.momentum)
}

func uTurn(first, last, sum []float64) bool {
	return linalg.Dot(first, sum) <= 0 || linalg.Dot(last, sum) <= 0
}
