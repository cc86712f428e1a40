package lists

import (
	"cmp"
	"slices"
)

// Places maps each element to its index.
func Places[T comparable](list []T) map[T]int {
	places := make(map[T]int, len(list))
	for i, element := range list {
		places[element] = i
	}
	return places
}

// Among returns where the members stand in the sorted list, leaving out those that are not in it.
func Among(members, sorted []int) (places []int) {
	for _, i := range members {
		if at, found := slices.BinarySearch(sorted, i); found {
			places = append(places, at)
		}
	}
	return places
}

// Without returns the elements of a list that are not among the others.
func Without[T comparable](list, others []T) []T {
	places := Places(others)
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool { _, found := places[element]; return found })
}

// ContainsAll reports whether a list has every one of the elements.
func ContainsAll[T comparable](list, elements []T) bool { return len(Without(elements, list)) == 0 }

// Distinct returns each element once, in order of first appearance.
func Distinct[T comparable](list []T) []T {
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(slices.Clone(list), func(element T) bool {
		again := seen[element]
		seen[element] = true
		return again
	})
}

// SortedSet returns each element once, in increasing order.
func SortedSet[T cmp.Ordered](list []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}

// Partition returns the distinct keys in order of first appearance, and the
// indices at which each stands.
func Partition[K comparable](keys []K) (distinct []K, members [][]int) {
	place := map[K]int{}
	for i, key := range keys {
		at, known := place[key]
		if !known {
			at, place[key] = len(distinct), len(distinct)
			distinct, members = append(distinct, key), append(members, nil)
		}
		members[at] = append(members[at], i)
	}
	return distinct, members
}
