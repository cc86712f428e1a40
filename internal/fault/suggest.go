package fault

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that takes the fewest edits to reach from
// name, ignoring case, or "" when there is none.
func Nearest(name string, known []string) string {
	best, fewest := "", 0
	for _, candidate := range known {
		edits := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if best == "" || edits < fewest {
			best, fewest = candidate, edits
		}
	}
	return best
}
