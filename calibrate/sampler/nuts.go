package sampler

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/linalg"
)

const maxDepth = 9

func nutsRecipe(r *run) recipe {
	plan := localRecipe(r, nuts)
	plan.stride, plan.divergences = nutsStride, true
	// A walker's trees vary in size tenfold, and the sums of this many little.
	plan.leastStride = 32
	return plan
}

// A tree is one walker's No-U-Turn trajectory (Hoffman and Gelman 2014), with
// multinomial sampling (Betancourt 2017). It grows a leaf at a time and without
// recursion, so that all walkers' leaves are evaluated as one batch.
type tree struct {
	ends [2]*path // backward and forward
	end  int      // the one that is growing
	// The subtree that is doubling the tree will have 2^depth leaves, and leaf is its next.
	depth, leaf int
	// draws are the choices of the walker's finished trees.
	draws []*point

	// Of the whole tree, and of the subtree that is doubling it: the chosen
	// point, the log of the summed weights and the summed momenta.
	choice, subChoice       *point
	logWeight, subLogWeight float64
	momentum, subMomentum   []float64
	// marks[n] holds the first momentum of the open subtree of 2ⁿ leaves, and the
	// sum of the momenta before it.
	marks [maxDepth][2][]float64

	chances, leaves float64
}

func newTree(dim int) *tree {
	t := &tree{ends: [2]*path{newPath(dim), newPath(dim)}, choice: newPoint(dim), subChoice: newPoint(dim),
		momentum: make([]float64, dim), subMomentum: make([]float64, dim)}
	for n := range t.marks {
		t.marks[n] = [2][]float64{make([]float64, dim), make([]float64, dim)}
	}
	return t
}

// nuts is the move of the method nuts.
func nuts(w *worker, k *kernel, walkers []*point, ts *tallies) {
	nutsStride(w, k, walkers, ts, 1, func() {})
}

// nutsStride grows a number of trees for each walker. A walker that ends one
// plants its next at once, so that batches stay full beside a deep tree.
func nutsStride(w *worker, k *kernel, walkers []*point, ts *tallies, steps int, after func()) {
	const aim = 0.9
	tally, leaves := &ts[plainMove], w.spare(0, len(walkers))
	for len(w.trees) < len(walkers) {
		w.trees = append(w.trees, newTree(w.dim))
	}
	for i, p := range leaves {
		copy(p.Z, walkers[i].Z)
	}
	w.steer(leaves, k.Level.Beta, nil, k.Whole)
	growing := slices.Clone(w.trees[:len(walkers)])
	for i, t := range growing {
		t.choice.setSteered(leaves[i])
		t.draws = t.draws[:0]
		t.plant(w, k)
	}
	for len(growing) > 0 {
		for n, t := range growing {
			t.ends[t.end].leap(leaves[n])
		}
		w.steer(leaves[:len(growing)], k.Level.Beta, nil, k.Whole)
		for n, t := range growing {
			if !t.extend(w, k.Level, leaves[n], tally) {
				tally.test(t.chances/t.leaves, aim)
				t.draws = append(t.draws, t.choice.clone())
				t.plant(w, k)
			}
		}
		growing = slices.DeleteFunc(growing, func(t *tree) bool { return len(t.draws) == steps })
	}
	for s := range steps {
		for i, p := range walkers {
			w.settle(k, p, w.trees[i].draws[s], 0, tally)
		}
		after()
	}
}

// plant starts the tree afresh at its choice.
func (t *tree) plant(w *worker, k *kernel) {
	// Turns that are large parts of a circle could skip over a U-turn.
	const shortening = 0.5
	// Some trees take far shorter steps, to get into and out of curved tails.
	const cautiousShare, caution = 0.15, 0.35
	step := shortening * (0.9 + 0.2*w.rand.Float64()) * k.Dials[plainMove].step()
	if w.rand.Float64() < cautiousShare {
		step *= caution
	}
	root, backward, forward := t.choice, t.ends[0], t.ends[1]
	backward.launch(w, k.Level, k.Whole, root, -step)
	forward.launch(w, k.Level, k.Whole, root, step)
	copy(backward.p, forward.p)
	backward.start = forward.start
	copy(t.momentum, forward.p)
	t.logWeight, t.chances, t.leaves = 0, 0, 0
	t.branch(w, 0)
}

// branch begins a subtree at a random end.
func (t *tree) branch(w *worker, depth int) {
	t.depth, t.leaf, t.end, t.subLogWeight = depth, 0, w.rand.IntN(2), impossible
	clear(t.subMomentum)
}

// extend adds a steered point to the tree, and reports whether that may go on.
func (t *tree) extend(w *worker, l level, at *point, tally *tally) bool {
	if !t.grow(w, l, at, tally) {
		return false
	}
	if t.leaf++; t.leaf < 1<<t.depth {
		return true
	}
	if !t.graft(w) || t.depth+1 == maxDepth {
		return false
	}
	t.branch(w, t.depth+1)
	return true
}

// grow adds the next leaf to the subtree, and reports whether that may go on.
func (t *tree) grow(w *worker, l level, at *point, tally *tally) bool {
	h := t.ends[t.end]
	t.leaves++
	if at.Like == impossible {
		t.chances += 0.75 // a wall, which says little about the step size
		return false
	}
	h.land(at)
	logWeight := h.start - h.energy(l, at)
	if t.chances += chance(logWeight); !(logWeight > -divergence) {
		tally.Divergences++
		return false
	}
	t.subLogWeight = logAdd(t.subLogWeight, logWeight)
	if w.accept(logWeight - t.subLogWeight) {
		t.subChoice.setSteered(at)
	}
	// A leaf opens a subtree for each trailing 0 of its number, and closes one for each trailing 1.
	for n := 1; n <= min(bits.TrailingZeros(uint(t.leaf)), t.depth); n++ {
		copy(t.marks[n][0], h.p)
		copy(t.marks[n][1], t.subMomentum)
	}
	floats.Add(t.subMomentum, h.p)
	for n := 1; n <= bits.TrailingZeros(uint(t.leaf+1)); n++ {
		if turned(t.marks[n][0], h.p, floats.SubTo(w.vector(), t.subMomentum, t.marks[n][1])) {
			return false
		}
	}
	return true
}

// graft joins a finished subtree to the tree, and reports whether that may double again.
func (t *tree) graft(w *worker) bool {
	if w.accept(t.subLogWeight - t.logWeight) {
		t.choice.setSteered(t.subChoice)
	}
	t.logWeight = logAdd(t.logWeight, t.subLogWeight)
	floats.Add(t.momentum, t.subMomentum)
	return !turned(t.ends[0].p, t.ends[1].p, t.momentum)
}

func turned(first, last, sum []float64) bool {
	return linalg.Dot(first, sum) <= 0 || linalg.Dot(last, sum) <= 0
}

// logAdd returns log(eᵃ + eᵇ).
func logAdd(a, b float64) float64 {
	if min(a, b) == impossible {
		return max(a, b)
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}
