package campaign

import (
	"path/filepath"
	"slices"
)

// ParameterOrder returns the order in which to draw the columns of a design, so that
// it does not depend on that of names: by name, unless dir holds runs of format 1,
// whose designs were drawn in the order of their workflow.
func ParameterOrder(dir string, names []string) ([]string, error) {
	sorted := slices.Sorted(slices.Values(names))
	order := sorted
	found := false
	consider := func(used []string) {
		if !found && slices.Equal(slices.Sorted(slices.Values(used)), sorted) {
			order, found = used, slices.Equal(used, names)
		}
	}
	err := eachLayout(filepath.Join(dir, journalName), func(l *layout) {
		if !l.Listed {
			consider(l.Parameters)
		}
	})
	if err != nil {
		return nil, err
	}
	arrays, err := readArrays(dir)
	for _, a := range arrays {
		if a.Identity.Listed == 0 {
			consider(a.Setup.Parameters)
		}
	}
	return order, err
}
