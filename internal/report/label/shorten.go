package label

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
)

const ellipsis = "…"

// Shorten cuts characters out of a label that is wider than the given ems. What is
// left reads as none of its peers, the labels that are shown with it. It keeps the
// two ends; if a peer shares those, also the places where they differ; and if
// there is no room for that, it gets a number.
func Shorten(label string, ems vg.Length, peers ...string) string {
	if _, width := layout(label); width <= ems {
		return label
	}
	text := []rune(Text(label))
	kept := make([]bool, len(text))
	short, _ := abridge(text, kept, "", ems)
	var rivals []string
	for _, peer := range peers {
		if peer != label && readsAs(short, Text(peer)) {
			rivals = append(rivals, Text(peer))
		}
	}
	if rivals == nil {
		return Literal(short)
	}
	for _, rival := range rivals {
		const context = 2 // characters on each side
		at := firstDifference(text, []rune(rival))
		for i := max(0, at-context); i < min(len(text), at+context+1); i++ {
			kept[i] = true
		}
	}
	short, fits := abridge(text, kept, "", ems)
	if !fits || slices.ContainsFunc(peers, func(peer string) bool { return peer != label && readsAs(short, Text(peer)) }) {
		short, _ = abridge(text, make([]bool, len(text)), fmt.Sprintf(" #%d", slices.Index(peers, label)+1), ems)
	}
	return Literal(short)
}

func firstDifference(a, b []rune) (at int) {
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at
}

// abridge writes the kept characters and as many from both ends as fit, and then the suffix.
func abridge(text []rune, kept []bool, suffix string, ems vg.Length) (short string, fits bool) {
	for ends := 0; 2*ends < len(text); ends++ {
		var out strings.Builder
		for i, r := range text {
			if kept[i] || i < ends || i >= len(text)-ends {
				out.WriteRune(r)
			} else if !strings.HasSuffix(out.String(), ellipsis) {
				out.WriteString(ellipsis)
			}
		}
		longer := out.String() + suffix
		if _, width := layout(Literal(longer)); width > ems {
			if ends == 0 {
				return longer, false
			}
			break
		}
		short = longer
	}
	return short, true
}

// readsAs reports whether short could be text with something left out at each ellipsis.
func readsAs(short, text string) bool {
	pieces := strings.Split(short, ellipsis)
	text, ok := strings.CutPrefix(text, pieces[0])
	if len(pieces) == 1 {
		return ok && text == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, text, ok = strings.Cut(text, piece)
		}
	}
	return ok && strings.HasSuffix(text, pieces[len(pieces)-1])
}
