package fault

import (
	"fmt"
	"strings"
)

// List names the first few items in a message, and counts the rest.
func List(items []string) string {
	const shown = 6
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
