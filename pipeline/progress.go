package pipeline

import (
	"fmt"
	"sync"
	"time"
)

// ProgressLog is the name of the logger under which a long step says how far it has come.
const ProgressLog = "progress"

// progressInterval is the time between those lines.
const progressInterval = 30 * time.Second

// Progress says how far a step has come, or that it has ended.
type Progress struct {
	Step        string
	Done, Total int
	Note        string
	Ended       bool
}

// Track returns the functions through which a step tells of its progress and of
// its end. Until the end, the log gets a line on it about twice a minute.
func (o Options) Track(step string) (progress func(done, total int, note string), end func()) {
	var (
		t       = tracker{began: time.Now(), latest: Progress{Step: step}}
		ended   = make(chan struct{})
		logging sync.WaitGroup
	)
	logging.Go(func() {
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-ticks:
				o.Logger().Named(ProgressLog).Info(t.describe())
			case <-ended:
				return
			}
		}
	})
	tell := func(p Progress) {
		if o.Progress != nil {
			o.Progress(p)
		}
	}
	progress = func(done, total int, note string) {
		p := Progress{Step: step, Done: done, Total: total, Note: note}
		t.update(p)
		tell(p)
	}
	return progress, sync.OnceFunc(func() {
		close(ended)
		logging.Wait()
		tell(Progress{Step: step, Ended: true})
	})
}

// A tracker estimates the time that a step has left, from its rate since the present count began.
// Work that was done before, such as that of an interrupted run, is not part of that rate.
type tracker struct {
	mu                 sync.Mutex
	first, latest      Progress
	began, counted, at time.Time // the times of the step's start, of first and of latest
}

func (t *tracker) update(p Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p.Done != t.latest.Done {
		t.at = time.Now()
	}
	// A count starts again with another total, or by falling back to where it began.
	if p.Total != t.latest.Total || p.Done < t.latest.Done && p.Done <= max(t.first.Done, 1) {
		t.first, t.counted = p, time.Now()
	}
	t.latest = p
}

func (t *tracker) describe() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.latest
	text := fmt.Sprintf("%s has run for %v", p.Step, time.Since(t.began).Round(time.Second))
	if p.Total > 0 {
		text += fmt.Sprintf(": %d of %d", p.Done, p.Total)
	}
	if p.Note != "" {
		text += " (" + p.Note + ")"
	}
	if gained := p.Done - t.first.Done; gained > 0 {
		left := time.Duration(float64(t.at.Sub(t.counted))*float64(p.Total-p.Done)/float64(gained)) - time.Since(t.at)
		if left >= time.Second {
			text += fmt.Sprintf(", about %v left", left.Round(time.Second))
		}
	}
	return text
}
