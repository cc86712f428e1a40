package lists

import "slices"

// Places maps each element to its index.
func Places[T comparable](list []T) map[T]int {
	places := make(map[T]int, len(list))
	for i, element := range list {
		places[element] = i
	}
	return places
}

// Indices returns 0, 1, …, n−1.
func Indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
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
