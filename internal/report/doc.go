// Package report turns finished results into figures, a LaTeX table and one
// self-contained HTML page.
//
// The caller fills a [Report] with plain numbers; whatever is left empty is left
// out of the page. The same report always gives the same bytes, and the time it
// takes is bounded whatever the number of draws, runs or observables.
//
// A Name is shown exactly as it is. A Label may hold Greek letters, subscripts
// and superscripts, as package label describes, and defaults to the name. Neither
// can ever become HTML, SVG or LaTeX.
//
// Each figure is a small function that builds a [chart.Figure], and [sections]
// lists them in the order of the page.
package report
