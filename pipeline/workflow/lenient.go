package workflow

import (
	"regexp"
	"strings"

	"github.com/emucal/emucal/internal/yamltree"
)

// slips are what people type within braces and brackets that YAML does not allow,
// each with what was meant. Stored workflows of format 1 may hold them.
var slips = []struct {
	typed *regexp.Regexp
	meant string
}{
	{regexp.MustCompile(`([\[,]\s*)-(\s*[,\]])`), `$1"-"$2`},                                                  // [python3, -]
	{regexp.MustCompile(`([{,]\s*[^\s{}\[\],:]+: +)([^{}\[\],\n]+\?[^{}\[\],\n]*: [^{}\[\],\n]+)`), `$1'$2'`}, // {y: a > 1 ? a : 2}
	{regexp.MustCompile(`(\w:)([\[{])`), `$1 $2`},                                                             // {range:[0, 1]}
	{regexp.MustCompile(`([\]}])#`), `$1 #`},
}

// asWritten matches the quoted texts and the comments, in which nothing is a slip.
var asWritten = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^'\n]*'|(?m)(?:^|\s)#.*`)

// parseTree reads a workflow's YAML, with its slips mended.
func parseTree(text string) (*yamltree.Node, error) {
	root, err := yamltree.Parse(text, maxNodes)
	if err != nil {
		kept := append(asWritten.FindAllString(text, -1), "")
		var mended strings.Builder
		for i, part := range asWritten.Split(text, -1) {
			for _, slip := range slips {
				part = slip.typed.ReplaceAllString(part, slip.meant)
			}
			mended.WriteString(part + kept[i])
		}
		root, err = yamltree.Parse(mended.String(), maxNodes)
	}
	if err == nil {
		splitKeys(root)
	}
	return root, err
}

// splitKeys reads {name:a} as {name: a}. To YAML it is the key "name:a" without a value.
func splitKeys(n *yamltree.Node) {
	for _, item := range n.Items {
		if key, value, ok := strings.Cut(item.Key, ":"); ok && item.Kind == yamltree.Null {
			item.Key, item.Kind, item.Text = key, yamltree.Scalar, strings.Trim(value, `"'`)
		}
		splitKeys(item)
	}
}
