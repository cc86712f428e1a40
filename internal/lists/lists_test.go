package lists

import (
	"slices"
	"strings"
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

func TestBrief(t *testing.T) {
	for letters, want := range map[string]string{"ab": "a, b", "abcdefghij": "a, b, c, d, e, f, g, h and 2 more"} {
		if got := Brief(strings.Split(letters, "")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
