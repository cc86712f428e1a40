package simulator

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// silenceLimits is for how many time limits a server may answer nothing before
// the request that blocks it is given up.
const silenceLimits = 10

var errStuck = errors.New("the UM-Bridge server has answered nothing since a run passed the time limit; restart it and run again")

// errUndecided is the outcome of a late answer right after that of a run which was
// too long. Either it ran as long beside that one, or it is quick to repeat.
var errUndecided = errors.New("undecided")

// serverQueue applies a time limit to requests that a server may keep waiting.
// UM-Bridge tells neither when an evaluation begins nor how many run at once, and
// cannot cancel one. So a request is charged only the time for which it must have
// been running, given a server that takes requests in order and is never idle
// while one waits.
type serverQueue struct {
	limit time.Duration

	mu       sync.Mutex
	open     []*evaluation // in the order of sending; those past the limit included
	workers  int           // the server has shown that it runs so many at once
	answered time.Time     // when it last answered
	overran  time.Time     // when it last answered a run that was too long
	blind    bool          // it may be busy with a request that is no longer open
	silence  *time.Timer
}

type evaluation struct {
	sent   time.Time
	clock  *time.Timer // set while it is known to be running
	ended  chan error  // the first outcome counts
	hangUp context.CancelFunc
}

func (e *evaluation) end(err error) {
	select {
	case e.ended <- err:
	default:
	}
}

// do makes a request through call, which reports when it is sent. One that passes
// the limit fails but stays open, since its answer tells when the next can begin.
func (q *serverQueue) do(ctx context.Context, call func(ctx context.Context, sent func()) error) error {
	if q.limit == 0 {
		return call(ctx, func() {})
	}
	for {
		if err := q.attempt(ctx, call); !errors.Is(err, errUndecided) {
			return err
		}
	}
}

func (q *serverQueue) attempt(ctx context.Context, call func(ctx context.Context, sent func()) error) error {
	request, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	e := &evaluation{ended: make(chan error, 1), hangUp: hangUp}
	go func() {
		defer hangUp()
		err := call(request, sync.OnceFunc(func() { q.add(e) }))
		q.remove(e, err, request.Err() != nil)
	}()
	select {
	case err := <-e.ended:
		return err
	case <-ctx.Done():
		hangUp()
		return context.Cause(ctx)
	}
}

func (q *serverQueue) add(e *evaluation) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e.sent, q.open = time.Now(), append(q.open, e)
	q.setClocks()
}

func (q *serverQueue) remove(e *evaluation, err error, hungUp bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer e.end(err)
	i := slices.Index(q.open, e)
	if i < 0 {
		return
	}
	q.open = slices.Delete(q.open, i, i+1)
	switch expired := e.clock != nil && !e.clock.Stop(); {
	case hungUp || time.Since(e.sent) <= q.limit:
	case expired || !q.blind && time.Since(q.answered) > q.limit: // a waiting request begins only when another ends
		q.overran = time.Now()
		e.end(pastLimit(q.limit))
	case time.Since(q.overran) < q.orderLag():
		e.end(errUndecided)
	}
	if hungUp {
		q.workers--
	} else if err == nil { // a refusal may skip the queue
		q.workers = max(q.workers, 1+q.sentBefore(e.sent.Add(-q.orderLag())))
	}
	q.answered, q.blind = time.Now(), hungUp
	q.setClocks()
}

// orderLag is how far apart two requests must be sent to be sure of their order.
func (q *serverQueue) orderLag() time.Duration { return min(q.limit/4, time.Second) }

func (q *serverQueue) sentBefore(t time.Time) int {
	n, _ := slices.BinarySearchFunc(q.open, t, func(e *evaluation, t time.Time) int { return e.sent.Compare(t) })
	return n
}

// setClocks times the requests that have a worker even if all that may be ahead
// of them have one.
func (q *serverQueue) setClocks() {
	for _, e := range q.open {
		switch running := !q.blind && q.sentBefore(e.sent.Add(q.orderLag())) <= max(1, q.workers); {
		case running && e.clock == nil:
			e.clock = time.AfterFunc(q.limit, func() { e.end(pastLimit(q.limit)) })
		case !running && e.clock != nil && e.clock.Stop():
			e.clock = nil
		}
	}
	if q.silence != nil {
		q.silence.Stop()
	}
	if len(q.open) > 0 {
		q.silence = time.AfterFunc(silenceLimits*q.limit, q.breakSilence)
	}
}

// breakSilence fails the oldest request and hangs up on it, which frees some
// servers. If that has been tried, the server is stuck, which is no failure of
// the runs that wait.
func (q *serverQueue) breakSilence() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, e := range q.open {
		if q.blind {
			e.end(errStuck)
			e.hangUp()
		} else if i == 0 || e.clock != nil {
			e.end(pastLimit(q.limit))
			e.hangUp()
		}
	}
}

func pastLimit(limit time.Duration) *Failure {
	return failuref("it ran past the time limit of %v", limit)
}

// Close hangs up on the requests that are still open.
func (q *serverQueue) Close() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, e := range q.open {
		e.hangUp()
	}
	return nil
}
