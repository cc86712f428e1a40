package table

import (
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

func fold(name string) string { return strings.ToLower(name) }

// The results of a failed look-up in a nameIndex.
const (
	absent   = -1
	repeated = -2
)

// nameIndex finds names in a list: exactly, or failing that in any case.
type nameIndex struct{ exact, folded map[string]int }

func indexNames(names []string) nameIndex {
	index := nameIndex{make(map[string]int, len(names)), make(map[string]int, len(names))}
	add := func(to map[string]int, name string, i int) {
		if _, taken := to[name]; taken {
			i = repeated
		}
		to[name] = i
	}
	for i, name := range names {
		add(index.exact, name, i)
		add(index.folded, fold(name), i)
	}
	return index
}

func (x nameIndex) find(name string) int {
	if i, ok := x.exact[name]; ok {
		return i
	}
	if i, ok := x.folded[fold(name)]; ok {
		return i
	}
	return absent
}

// partition splits the wanted names into those that a header has and the rest.
func partition(wanted, header []string) (present, lacking []string) {
	index := indexNames(header)
	for _, name := range wanted {
		if index.find(name) == absent {
			lacking = append(lacking, name)
		} else {
			present = append(present, name)
		}
	}
	return present, lacking
}

// join returns the position of each wanted name among the columns of a header.
func join(file string, line int, header, wanted []string) ([]int, error) {
	index := indexNames(header)
	columns := make([]int, len(wanted))
	takenBy := make(map[int]string, len(wanted))
	var lacking []string
	for k, name := range wanted {
		j := index.find(name)
		other, taken := takenBy[j]
		switch {
		case j == repeated:
			return nil, fault.At(file, line, "two columns are named %s", quote(name)).WithFix("Remove or rename one of them.")
		case j == absent:
			lacking = append(lacking, name)
		case taken && other != name:
			return nil, fault.At(file, line, "the one column %s cannot be both %s and %s", quote(header[j]), quote(other), quote(name))
		}
		columns[k], takenBy[j] = j, name
	}
	if lacking != nil {
		return nil, fault.At(file, line, "there is no column for %s", listNames(lacking)).
			WithFix("The columns are %s; the nearest is %s.", listNames(header), quote(fault.Nearest(lacking[0], header)))
	}
	return columns, nil
}

// listNames shows the first few of a list of names in a message, in quotes.
func listNames(names []string) string {
	return fault.List(lists.Map(names, quote))
}
