package parallel

import (
	"errors"
	"testing"
)

func TestLockStepAnswersEveryRequestInBatches(t *testing.T) {
	const n, width = 100, 4
	increment := func(batch []*int) {
		if len(batch) > width {
			t.Errorf("a batch of %d", len(batch))
		}
		for _, count := range batch {
			*count++
		}
	}
	counts := make([]int, n)
	err := LockStep(t.Context(), n, width, increment, func(i int, ask func(*int)) error {
		for range i % 7 {
			ask(&counts[i])
		}
		return nil
	})
	for i, count := range counts {
		if count != i%7 || err != nil {
			t.Fatalf("task %d got %d answers, and the error is %v", i, count, err)
		}
	}
	failure := errors.New("failed")
	if err := LockStep(t.Context(), n, width, increment, func(_ int, ask func(*int)) error { ask(new(int)); return failure }); !errors.Is(err, failure) {
		t.Errorf("the error is %v", err)
	}
}
