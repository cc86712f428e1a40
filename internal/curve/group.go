package curve

import "strings"

// Group returns what stands before the brackets in the name of a point or of a bin, such as pt in pt[1-2]. Other names have none.
func Group(name string) string {
	if open := strings.LastIndexByte(name, '['); open > 0 && strings.HasSuffix(name, "]") {
		return name[:open]
	}
	return ""
}
