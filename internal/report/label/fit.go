package label

import (
	"strings"

	"gonum.org/v1/plot/vg"
)

// smallest is the least share of its size to which a label is shrunk.
const smallest = 0.72

// Fit makes a label no wider than width: it breaks it into at most the given
// number of lines, then shrinks it, and at last shortens it, keeping it apart
// from its peers. It returns the label and the size at which to set it.
func Fit(label string, width, size vg.Length, lines int, peers ...string) (string, vg.Length) {
	const unnoticed = 0.88 // shrinking this far looks better than a second line
	if _, ems := layout(label); ems*size*unnoticed <= width {
		return label, min(size, width/ems)
	}
	words := words(label)
	for scale := vg.Length(1); scale >= smallest; scale -= 0.04 {
		if wrapped, ok := wrap(words, width/(size*scale)); ok && len(wrapped) <= lines {
			return strings.Join(wrapped, "\n"), size * scale
		}
	}
	return Shorten(label, width/(size*smallest), peers...), size * smallest
}

// words cuts a label after the blanks and literal underscores that lie outside
// all braces and dollars.
func words(label string) []string {
	var (
		all          []string
		start, depth int
		math         bool
	)
	for i := 0; i < len(label); i++ {
		breaks := label[i] == ' ' || strings.HasPrefix(label[i:], `\_`)
		switch label[i] {
		case '\\':
			i++
		case '$':
			math = !math
		case '{':
			depth++
		case '}':
			depth--
		}
		if breaks && depth == 0 && !math {
			all, start = append(all, label[start:i+1]), i+1
		}
	}
	return append(all, label[start:])
}

// wrap fills lines greedily. It fails when one word is wider than a line.
func wrap(words []string, ems vg.Length) (lines []string, ok bool) {
	var used vg.Length
	for _, word := range words {
		_, width := layout(word)
		if width > ems {
			return nil, false
		}
		if len(lines) == 0 || used+width > ems {
			lines, used = append(lines, ""), 0
		}
		lines[len(lines)-1] += word
		used += width
	}
	return lines, true
}
