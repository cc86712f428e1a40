package simulator

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const forever = 1e6 // seconds

// serve makes runs of the given lengths in seconds, with a limit of one second, on
// a simulated server. Requests arrive a little out of order, and a run goes on when
// its client hangs up. It returns each run's outcome and the simulated seconds.
func serve(t *testing.T, workers, jobs int, seconds []float64, src *rand.Rand) (outcomes []error, took float64) {
	t.Helper()
	outcomes = make([]error, len(seconds))
	delays := src.Perm(len(seconds))
	synctest.Test(t, func(t *testing.T) {
		q, busy, start := &serverQueue{limit: time.Second}, make(chan bool, workers), time.Now()
		var (
			next            atomic.Int64
			clients, server sync.WaitGroup
		)
		for range jobs {
			clients.Go(func() {
				for i := int(next.Add(1)) - 1; i < len(seconds); i = int(next.Add(1)) - 1 {
					outcomes[i] = q.do(t.Context(), func(ctx context.Context, sent func()) error {
						sent()
						answer := make(chan bool)
						server.Go(func() {
							time.Sleep(time.Duration(delays[i]) * time.Microsecond)
							busy <- true
							time.Sleep(time.Duration(seconds[i] * float64(time.Second)))
							<-busy
							close(answer)
						})
						select {
						case <-answer:
						case <-ctx.Done():
						}
						return ctx.Err()
					})
				}
			})
		}
		clients.Wait()
		took = time.Since(start).Seconds()
		_ = q.Close()
		server.Wait()
	})
	return outcomes, took
}

func TestOnlyRunsThatAreTooLongFail(t *testing.T) {
	for seed := range uint64(300) {
		src := rand.New(rand.NewPCG(seed, 0))
		workers, jobs := []int{1, 2, 100}[seed%3], 1+src.IntN(8)
		seconds := make([]float64, 20)
		for i := range seconds {
			seconds[i] = []float64{0.6, 0.95 * src.Float64()}[seed%2]
		}
		// With one worker any excess shows. With more, the start is known less well.
		seconds[src.IntN(20)] = map[int]float64{1: 4, 2: 9, 100: 2.5}[workers]
		if workers == 1 {
			seconds[src.IntN(20)], seconds[src.IntN(20)] = 1.1, 8
		}
		outcomes, took := serve(t, workers, jobs, seconds, src)
		for i, err := range outcomes {
			if _, failed := errors.AsType[*Failure](err); failed != (seconds[i] > 1) || !failed && err != nil {
				t.Errorf("seed %d, %d workers, %d jobs: run %d of %.2f s gave %v", seed, workers, jobs, i, seconds[i], err)
			}
		}
		if most := 20/float64(jobs) + 3; workers == 100 && took > most {
			t.Errorf("seed %d: %d jobs took %.1f s, so did not run side by side", seed, jobs, took)
		}
	}
}

func TestRunsThatAreAllTooLongAllFail(t *testing.T) {
	for _, workers := range []int{1, 100} {
		outcomes, _ := serve(t, workers, 4, slices.Repeat([]float64{1.5}, 12), rand.New(rand.NewPCG(1, 0)))
		for i, err := range outcomes {
			if _, failed := errors.AsType[*Failure](err); !failed {
				t.Errorf("%d workers: run %d gave %v", workers, i, err)
			}
		}
	}
}

func TestARunThatNeverEnds(t *testing.T) {
	seconds := slices.Repeat([]float64{0.6}, 10)
	seconds[6] = forever
	for workers, behind := range map[int]error{1: errStuck, 4: nil} {
		outcomes, _ := serve(t, workers, 3, seconds, rand.New(rand.NewPCG(1, 0)))
		if _, failed := errors.AsType[*Failure](outcomes[6]); !failed || errors.Join(outcomes[:6]...) != nil || !errors.Is(outcomes[9], behind) {
			t.Errorf("%d workers gave %v", workers, outcomes)
		}
	}
}
