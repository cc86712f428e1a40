package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	runtimetrace "runtime/trace"

	"golang.org/x/exp/trace"

	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// A region is a stretch of a run on one core: a step, a parallel call, or one of its tasks.
type region struct {
	kind    string
	seconds float64
	inner   []*region
}

// span returns the time with any number of cores: the longest chain of work that must be done in order.
func (r *region) span() (seconds float64) {
	longest := 0.0
	seconds = r.seconds
	for _, inner := range r.inner {
		if seconds -= inner.seconds; r.kind == parallel.CallRegion {
			longest = max(longest, inner.span())
		} else {
			seconds += inner.span()
		}
	}
	return seconds + longest
}

// serial returns the time outside all parallel calls.
func (r *region) serial() float64 {
	if r.kind == parallel.CallRegion {
		return 0
	}
	seconds := r.seconds
	for _, inner := range r.inner {
		seconds += inner.serial() - inner.seconds
	}
	return seconds
}

// traced runs f on one core, and returns the regions of its goroutine.
func traced(f func()) *region {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var recorded bytes.Buffer
	check(runtimetrace.Start(&recorded))
	runtimetrace.WithRegion(context.Background(), "whole", f)
	runtimetrace.Stop()

	root, goroutine := new(region), trace.NoGoroutine
	open, starts := []*region{root}, []trace.Time{0}
	for reader := must(trace.NewReader(&recorded)); ; {
		event, err := reader.ReadEvent()
		if errors.Is(err, io.EOF) {
			return root.inner[0]
		}
		if check(err); event.Kind() == trace.EventRegionBegin && goroutine == trace.NoGoroutine {
			goroutine = event.Goroutine()
		}
		switch last := len(open) - 1; {
		case event.Goroutine() != goroutine:
		case event.Kind() == trace.EventRegionBegin:
			r := &region{kind: event.Region().Type}
			open[last].inner, open, starts = append(open[last].inner, r), append(open, r), append(starts, event.Time())
		case event.Kind() == trace.EventRegionEnd:
			open[last].seconds, open, starts = event.Time().Sub(starts[last]).Seconds(), open[:last], starts[:last]
		}
	}
}

// cores estimates the gain from more cores. A greedy schedule on P cores takes at most span + (work − span)/P (Brent 1974).
func (b *bench) cores() {
	b.row("\tone core\tserial share\tspan\tgain on 2 cores\ton 8\ton 64")
	for _, c := range []struct {
		name string
		job
	}{
		{"defaults", job{}}, {"textbook", job{emulator: textbook()}}, {"textbook, ESS 20,000", job{emulator: textbook(), sampler: "ess: 20000"}},
	} {
		c.folder = b.folders[0]
		w := must(workflow.Load(b.write(c.job)))
		for _, part := range [][2]string{{"to the emulator", "validate"}, {"calibrate", "calibrate"}} {
			r := traced(func() { must(pipeline.Run(context.Background(), w, pipeline.Options{Until: part[1]})) })
			gain := func(cores float64) float64 { return r.seconds / (r.span() + (r.seconds-r.span())/cores) }
			b.row("%s, %s: %s\t%.2f s\t%.1f%%\t%.2f s\t%.1f×\t%.1f×\t%.1f×", filepath.Base(c.folder), c.name, part[0],
				r.seconds, 100*r.serial()/r.seconds, r.span(), gain(2), gain(8), gain(64))
		}
	}
}
