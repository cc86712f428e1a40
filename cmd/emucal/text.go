package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// lineWidth is where running text is wrapped.
const lineWidth = 100

// printWrapped prints text after a prefix, with further lines indented to match.
func printWrapped(w io.Writer, prefix, text string) {
	indent := strings.Repeat(" ", utf8.RuneCountInString(prefix))
	line, gap := prefix, ""
	for word := range strings.FieldsSeq(text) {
		if gap != "" && utf8.RuneCountInString(line+gap+word) > lineWidth {
			fmt.Fprintln(w, line)
			line, gap = indent, ""
		}
		line, gap = line+gap+word, " "
	}
	fmt.Fprintln(w, line)
}

// printTable aligns the first column to the left, and the others to the right.
func printTable(w io.Writer, rows [][]string) {
	width := 0
	for _, row := range rows {
		width = max(width, utf8.RuneCountInString(row[0]))
	}
	columns := tabwriter.NewWriter(w, 0, 0, 0, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintf(columns, "%-*s\t  %s\t\n", width, row[0], strings.Join(row[1:], "\t  "))
	}
	_ = columns.Flush() // as with Fprintf, w keeps its own error
}
