package yamltree_test

import (
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/yamltree"
)

func TestScalarsStayAsTyped(t *testing.T) {
	root, err := yamltree.Parse("---\nbase: &b {a: 0.10, b: two\n  lines, c: ~}\nown: {<<: *b, a: '1'}\n---\n", 100)
	if err != nil {
		t.Fatal(err)
	}
	base, own := root.Child("base"), root.Child("own")
	if base.Child("a").Text != "0.10" || !own.Child("a").Quoted || own.Child("b").Text != "two lines" || own.Child("c").Kind != yamltree.Null {
		t.Errorf("got %+v and %+v", base.Items, own.Items)
	}
	if line := root.LineOf("base.c"); line != 3 {
		t.Errorf("base.c is on line %d, want 3", line)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"[" + strings.Repeat("1,", 100) + "]": "more than 100 values",
		"a: &a [*a]":                          "nested more than",
		"a: !b c":                             "!b has a meaning",
		"{[a]: 1}":                            "must be text",
	} {
		if _, err := yamltree.Parse(text, 100); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", text, err, want)
		}
	}
}
