package parallel

import (
	"runtime"
	"slices"
	"testing"
)

func TestNestedBatchesCoverEachIndexOnce(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	Each(70, func(n int) {
		visits := make([]int, n)
		Batches(n, 4, 16, func(from, to int) {
			if from%4 != 0 || to-from > 16 {
				t.Errorf("the range [%d, %d) of %d", from, to, n)
			}
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if slices.ContainsFunc(visits, func(count int) bool { return count != 1 }) {
			t.Errorf("visits %v", visits)
		}
	})
	if idle() != 6 {
		t.Errorf("afterwards %d other cores count as idle", idle())
	}
}
