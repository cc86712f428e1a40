package lists

import (
	"slices"
	"testing"
)

func TestPick(t *testing.T) {
	if got := Pick([]int{5, 6, 7}, []int{2, 0}); !slices.Equal(got, []int{7, 5}) {
		t.Errorf("got %v", got)
	}
	if got := Pick([]int{}, []int{2, 0}); got != nil {
		t.Errorf("an absent column gave %v", got)
	}
}

func TestSortByIsStable(t *testing.T) {
	words := []string{"ccc", "b", "dd", "a"}
	if SortBy(words, func(s string) float64 { return float64(len(s)) }); !slices.Equal(words, []string{"b", "a", "dd", "ccc"}) {
		t.Errorf("got %v", words)
	}
}
