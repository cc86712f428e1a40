package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
)

// sliceAlongAxes makes one slice update along each axis of the whitened coordinates.
func sliceAlongAxes(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	before := cloneAll(walkers)
	w.slices(k.Level, walkers, w.dim, func(axis int, y []float64) *mixture.Gaussian {
		clear(y)
		y[axis] = 1
		return k.Global
	})
	for i, p := range walkers {
		stats[otherMove].add(moveStats{Tries: 1, Accepted: 1, JumpDistance: w.jumpDistance(k, before[i], p)})
	}
}

const (
	sliceWidth = 3 // in standard deviations
	maxWidths  = 8 // widths that an interval may grow to
	// An interval shorter than minInterval is taken to have closed on the walker.
	minInterval = 1e-12
)

// A slicer is one slice update in progress (Neal 2003): it steps an interval
// out until both ends are below the height, then shrinks it on to a point above.
type slicer struct {
	direction []float64
	height    float64
	ends      [2]float64
	stepsLeft [2]int // steps that each end may still take
	at        float64
	done      int // updates finished
}

// slices makes count slice updates of each walker. The function direction stores
// a whitened unit vector for the nth update, and returns the Gaussian that whitens it.
// Each batch holds one point of every walker, whichever update it has reached.
func (w *worker) slices(l level, walkers []*point, count int, direction func(n int, y []float64) *mixture.Gaussian) {
	slicers, zero := make([]slicer, len(walkers)), make([]float64, w.dim)
	open := func(i int) {
		s, y := &slicers[i], w.y
		direction(s.done, y).Displace(s.direction, zero, y)
		s.height = l.logDensity(walkers[i]) - w.rand.ExpFloat64()
		low, left := -sliceWidth*w.rand.Float64(), w.rand.IntN(maxWidths)
		s.ends, s.stepsLeft = [2]float64{low, low + sliceWidth}, [2]int{left, maxWidths - 1 - left}
	}
	running := make([]int, len(walkers))
	for i := range walkers {
		running[i], slicers[i].direction = i, make([]float64, w.dim)
		open(i)
	}
	for len(running) > 0 && w.err == nil {
		probes := w.scratch(0, len(running))
		for n, i := range running {
			s := &slicers[i]
			floats.AddScaledTo(probes[n].Z, walkers[i].Z, s.next(w), s.direction)
		}
		w.evaluate(probes)
		kept := running[:0]
		for n, i := range running {
			s := &slicers[i]
			inside := l.logDensity(probes[n]) > s.height
			if s.update(inside) {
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
	if s.stepsLeft[0] > 0 {
		return 0, true
	}
	return 1, s.stepsLeft[1] > 0
}

// next returns the position along the direction to evaluate.
func (s *slicer) next(w *worker) float64 {
	if end, ok := s.growing(); ok {
		return s.ends[end]
	}
	s.at = s.ends[0] + w.rand.Float64()*(s.ends[1]-s.ends[0])
	return s.at
}

// update takes whether that position was in the slice, and reports whether the update is over.
func (s *slicer) update(inside bool) bool {
	end, growing := s.growing()
	switch {
	case growing && inside:
		s.ends[end] += math.Copysign(sliceWidth, float64(end)-0.5)
		s.stepsLeft[end]--
	case growing:
		s.stepsLeft[end] = 0
	case inside:
		return true
	case s.at < 0:
		s.ends[0] = s.at
	default:
		s.ends[1] = s.at
	}
	return s.ends[1]-s.ends[0] < minInterval
}
