package main

import (
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/pipeline/results"
)

// describeColumns says how data files were understood, in one line for all the files that were understood alike.
func describeColumns(columns []results.ColumnUse) (lines []string) {
	var files []string
	uses := map[string][]string{} // by file
	for _, c := range columns {
		if uses[c.File] == nil {
			files = append(files, c.File)
		}
		uses[c.File] = append(uses[c.File], c.Column+" → "+c.Use)
	}
	for len(files) > 0 {
		first, alike := uses[files[0]], []string(nil)
		files = slices.DeleteFunc(files, func(file string) bool {
			same := slices.Equal(uses[file], first)
			if same {
				alike = append(alike, file)
			}
			return same
		})
		lines = append(lines, fault.List(alike)+": "+strings.Join(first, ", "))
	}
	return lines
}
