package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

func sliceRecipe(r *run) recipe { return localRecipe(r, gibbs) }

// gibbs slices once along each axis of the frame, in which the parameters are uncorrelated.
func gibbs(w *worker, k *kernel, walkers []*point, ts *tallies) {
	before := cloneAll(walkers)
	w.slices(k.Level, walkers, w.dim, func(_, axis int, y []float64) *gaussian {
		clear(y)
		y[axis] = 1
		return k.Whole
	})
	t := &ts[plainMove]
	for i, p := range walkers {
		t.add(tally{Tries: 1, Accepted: 1, Travel: k.Whole.solve(w.vector(), p.Z, before[i].Z) / float64(2*w.dim)})
	}
}

const (
	sliceWidth = 3 // in standard deviations
	maxStrides = 8 // widths that an interval may grow to
	// An interval shorter than leastInterval is taken to have closed on the walker.
	leastInterval = 1e-12
)

// A slicer is one slice update in progress (Neal 2003): it steps an interval
// out until both ends are below the height, then shrinks it on to a point above.
type slicer struct {
	direction []float64
	height    float64
	ends      [2]float64
	strides   [2]int // that each end may still make
	at        float64
	done      int // updates finished
}

// slices makes count slice updates of each walker. The function aim stores the
// direction of a walker's nth update as a unit vector, and returns its frame.
// Each batch holds one point of every walker, whichever update it has reached.
func (w *worker) slices(l level, walkers []*point, count int, aim func(walker, n int, y []float64) *gaussian) {
	slicers, zero := make([]slicer, len(walkers)), make([]float64, w.dim)
	open := func(i int) {
		s, y := &slicers[i], w.vector()
		aim(i, s.done, y).offset(s.direction, zero, y)
		s.height = l.density(walkers[i]) - w.rand.ExpFloat64()
		low, left := -sliceWidth*w.rand.Float64(), w.rand.IntN(maxStrides)
		s.ends, s.strides = [2]float64{low, low + sliceWidth}, [2]int{left, maxStrides - 1 - left}
	}
	running := make([]int, len(walkers))
	for i := range walkers {
		running[i], slicers[i].direction = i, make([]float64, w.dim)
		open(i)
	}
	for len(running) > 0 && w.err == nil {
		probes := w.spare(0, len(running))
		for n, i := range running {
			s := &slicers[i]
			floats.AddScaledTo(probes[n].Z, walkers[i].Z, s.next(w), s.direction)
		}
		w.evaluate(probes)
		kept := running[:0]
		for n, i := range running {
			s := &slicers[i]
			inside := l.density(probes[n]) > s.height
			if s.learn(inside) {
				if inside {
					walkers[i].set(probes[n])
				}
				if s.done++; s.done == count {
					continue
				}
				open(i)
			}
			kept = append(kept, i)
		}
		running = kept
	}
}

// growing returns the end that is being stepped out, if any.
func (s *slicer) growing() (end int, ok bool) {
	if s.strides[0] > 0 {
		return 0, true
	}
	return 1, s.strides[1] > 0
}

// next returns the position along the direction to evaluate.
func (s *slicer) next(w *worker) float64 {
	if end, ok := s.growing(); ok {
		return s.ends[end]
	}
	s.at = s.ends[0] + w.rand.Float64()*(s.ends[1]-s.ends[0])
	return s.at
}

// learn takes whether that position was in the slice, and reports whether the update is over.
func (s *slicer) learn(inside bool) bool {
	end, growing := s.growing()
	switch {
	case growing && inside:
		s.ends[end] += math.Copysign(sliceWidth, float64(end)-0.5)
		s.strides[end]--
	case growing:
		s.strides[end] = 0
	case inside:
		return true
	case s.at < 0:
		s.ends[0] = s.at
	default:
		s.ends[1] = s.at
	}
	return s.ends[1]-s.ends[0] < leastInterval
}
