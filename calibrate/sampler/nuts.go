package sampler

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const maxDepth = 9

func nutsRecipe(r *run) recipe {
	plan := localRecipe(r, nuts)
	plan.divergences = true
	return plan
}

// A tree is one walker's No-U-Turn trajectory (Hoffman and Gelman 2014), with
// multinomial sampling (Betancourt 2017). It grows a leaf at a time and without
// recursion, so that all walkers' leaves are evaluated as one batch.
type tree struct {
	ends [2]*path // backward and forward
	end  int      // the one that is growing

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
	// Turns that are large parts of a circle could skip over a U-turn.
	const aim, shortening = 0.85, 0.5
	tally, leaves := &ts[plainMove], w.spare(0, len(walkers))
	for len(w.trees) < len(walkers) {
		w.trees = append(w.trees, newTree(w.dim))
	}
	for i, p := range leaves {
		copy(p.Z, walkers[i].Z)
	}
	w.steer(leaves, k.Level.Beta, nil, k.Whole)
	for i, p := range leaves {
		// One walker on far shorter steps would keep the whole batch waiting.
		w.trees[i].plant(w, k, p, shortening*(0.9+0.2*w.rand.Float64())*k.Dials[plainMove].step())
	}
	growing := slices.Clone(w.trees[:len(walkers)])
	for depth := 0; depth < maxDepth && len(growing) > 0; depth++ {
		for _, t := range growing {
			t.end, t.subLogWeight = w.rand.IntN(2), impossible
			clear(t.subMomentum)
		}
		for leaf := 0; leaf < 1<<depth && len(growing) > 0; leaf++ {
			for n, t := range growing {
				t.ends[t.end].leap(leaves[n])
			}
			w.steer(leaves[:len(growing)], k.Level.Beta, nil, k.Whole)
			kept := growing[:0]
			for n, t := range growing {
				if t.grow(w, k.Level, leaves[n], leaf, depth, tally) {
					kept = append(kept, t)
				}
			}
			growing = kept
		}
		growing = slices.DeleteFunc(growing, func(t *tree) bool { return !t.graft(w) })
	}
	for i, t := range w.trees[:len(walkers)] {
		tally.test(t.chances/t.leaves, aim)
		w.settle(k, walkers[i], t.choice, 0, tally)
	}
}

func (t *tree) plant(w *worker, k *kernel, root *point, step float64) {
	backward, forward := t.ends[0], t.ends[1]
	backward.launch(w, k.Level, k.Whole, root, -step)
	forward.launch(w, k.Level, k.Whole, root, step)
	copy(backward.p, forward.p)
	backward.start = forward.start
	copy(t.momentum, forward.p)
	t.choice.set(root)
	t.logWeight, t.chances, t.leaves = 0, 0, 0
}

// grow adds the numbered leaf to the subtree, and reports whether that may go on.
func (t *tree) grow(w *worker, l level, at *point, leaf, depth int, tally *tally) bool {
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
		t.subChoice.set(at)
	}
	// A leaf opens a subtree for each trailing 0 of its number, and closes one for each trailing 1.
	for n := 1; n <= min(bits.TrailingZeros(uint(leaf)), depth); n++ {
		copy(t.marks[n][0], h.p)
		copy(t.marks[n][1], t.subMomentum)
	}
	floats.Add(t.subMomentum, h.p)
	for n := 1; n <= bits.TrailingZeros(uint(leaf+1)); n++ {
		if turned(t.marks[n][0], h.p, floats.SubTo(w.vector(), t.subMomentum, t.marks[n][1])) {
			return false
		}
	}
	return true
}

// graft joins a finished subtree to the tree, and reports whether that may double again.
func (t *tree) graft(w *worker) bool {
	if w.accept(t.subLogWeight - t.logWeight) {
		t.choice.set(t.subChoice)
	}
	t.logWeight = logAdd(t.logWeight, t.subLogWeight)
	floats.Add(t.momentum, t.subMomentum)
	return !turned(t.ends[0].p, t.ends[1].p, t.momentum)
}

func turned(first, last, sum []float64) bool { return dot(first, sum) <= 0 || dot(last, sum) <= 0 }

// logAdd returns log(eᵃ + eᵇ).
func logAdd(a, b float64) float64 {
	if min(a, b) == impossible {
		return max(a, b)
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}
