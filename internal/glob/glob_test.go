package glob

import "testing"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"", "", true}, {"*", "", true}, {"?", "", false}, {"?", "η", true},
		{"a*b*c", "abbcbc", true}, {"a*b", "abc", false},
		{"v2[0-5]", "v2[0-5]", true}, {"v2[0-5]", "v23", false}, {"*", "pb/pb", true},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %t", c.pattern, c.name, got)
		}
	}
}
