package sampler

import (
	"math/rand/v2"

	"github.com/emucal/emucal/internal/parallel"
)

// inBatches splits a population into batches, which any idle cores share. Each batch has a worker and
// a random stream of its own, so the result is the same on any number of cores. The stats may be nil.
func (w *worker) inBatches(points []*point, stats *sweepStats, task func(w *worker, batch []*point, stats *sweepStats)) {
	count := wholeBatches(len(points)) / lanes
	if count == 1 {
		task(w, points, stats)
		return
	}
	for len(w.helpers) < count {
		w.helpers = append(w.helpers, newWorker(w.problem))
	}
	each := make([]sweepStats, count)
	for _, h := range w.helpers[:count] {
		h.problem, h.rand = w.problem, rand.New(rand.NewPCG(w.rand.Uint64(), w.rand.Uint64()))
		h.schedule = rand.New(rand.NewPCG(w.schedule.Uint64(), w.schedule.Uint64()))
	}
	parallel.Spare(count, func(b int) { task(w.helpers[b], points[b*lanes:min(len(points), (b+1)*lanes)], &each[b]) })
	for b, h := range w.helpers[:count] {
		if w.counts, h.counts = w.counts.plus(h.counts), (Evaluations{}); w.err == nil {
			w.err = h.err
		}
		if stats != nil {
			stats.add(&each[b])
		}
	}
}

// spread returns the move in batches. Its walkers must move independently of each other.
func (m move) spread() move {
	return func(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
		w.inBatches(walkers, stats, func(w *worker, batch []*point, stats *sweepStats) { m(w, k, batch, stats) })
	}
}
