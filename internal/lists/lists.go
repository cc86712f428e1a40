// Package lists holds the operations on slices that several packages share.
package lists

import (
	"cmp"
	"slices"
)

// Generate returns f(0), …, f(n−1).
func Generate[T any](n int, f func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}

// Indices returns 0, 1, …, n−1.
func Indices(n int) []int { return Generate(n, func(i int) int { return i }) }

// Where returns those of the indices 0, 1, …, n−1 that meet a condition.
func Where(n int, meets func(i int) bool) []int {
	return slices.DeleteFunc(Indices(n), func(i int) bool { return !meets(i) })
}

// Pick returns the elements at the indices, or nil if there are no elements.
func Pick[T any](from []T, indices []int) []T {
	if len(from) == 0 {
		return nil
	}
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = from[i]
	}
	return picked
}

// Map returns f of each element.
func Map[S, T any](from []S, f func(S) T) []T {
	mapped := make([]T, len(from))
	for i, element := range from {
		mapped[i] = f(element)
	}
	return mapped
}

// SortBy sorts stably, by a key that is computed once for each element.
func SortBy[T any](list []T, key func(T) float64) {
	keys, order := Map(list, key), Indices(len(list))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	copy(list, Pick(list, order))
}
