package campaign

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/emucal/emucal/simulator"
)

type succeeding struct{ simulator.Simulator }

func (succeeding) Run(context.Context, []float64, uint64) (simulator.Output, error) {
	return simulator.Output{}, nil
}

func TestARunThatEndsBetweenSlurmsSignalsIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &runner{Simulator: succeeding{}, continued: make(chan os.Signal, 1)}
		r.continued <- syscall.SIGCONT
		if result, err := r.attempt(t.Context(), run{}); result == nil || err != nil {
			t.Errorf("a task that was only resumed gave %v, %v", result, err)
		}
		ctx, terminate := context.WithCancel(t.Context())
		r.continued <- syscall.SIGCONT
		time.AfterFunc(time.Second, terminate)
		if result, err := r.attempt(ctx, run{}); result != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("a task that was being ended gave %v, %v", result, err)
		}
	})
}
