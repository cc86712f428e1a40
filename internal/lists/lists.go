// Package lists holds the operations on slices that several packages share.
package lists

import (
	"fmt"
	"strings"
)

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

// Brief spells out the first few names for a message, and counts the rest.
func Brief(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
