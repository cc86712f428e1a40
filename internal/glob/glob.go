// Package glob matches names against patterns with wildcards.
package glob

import "strings"

// Match reports whether name fits a pattern in which * stands for any text and ?
// for any one character. Nothing else is special, since names hold brackets.
func Match(pattern, name string) bool {
	p, n := []rune(pattern), []rune(name)
	i, j := 0, 0
	star, resume := -1, 0 // the latest * and the end of what it has taken
	for j < len(n) {
		switch {
		case i < len(p) && p[i] == '*':
			star, resume = i, j
			i++
		case i < len(p) && (p[i] == '?' || p[i] == n[j]):
			i, j = i+1, j+1
		case star >= 0:
			resume++
			i, j = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(p[i:]), "*") == ""
}
