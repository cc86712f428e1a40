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

func TestSets(t *testing.T) {
	list := []int{7, 5, 7, 6}
	keys, members := Partition(list)
	for name, c := range map[string]struct{ got, want []int }{
		"Distinct":            {Distinct(list), []int{7, 5, 6}},
		"SortedSet":           {SortedSet(list), []int{5, 6, 7}},
		"Without":             {Without(list, []int{5, 9}), []int{7, 7, 6}},
		"Where":               {Where(len(list), func(i int) bool { return list[i] < 7 }), []int{1, 3}},
		"Partition's keys":    {keys, []int{7, 5, 6}},
		"Partition's members": {members[0], []int{0, 2}},
		"the list itself":     {list, []int{7, 5, 7, 6}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if !ContainsAll(list, []int{6, 7}) || ContainsAll(list, []int{6, 8}) {
		t.Error("ContainsAll is wrong")
	}
}
