// Package report presents finished results: as one self-contained HTML page, whose
// figures and table can also be written for a paper.
//
// A [Report] is read from a results folder; whatever the folder lacks is left out
// of the page. The same results always give the same bytes, and the time that
// drawing takes is bounded whatever the number of draws, runs or observables.
//
// A Name is shown exactly as it is. A Label may hold Greek letters, subscripts
// and superscripts, as package label describes, and defaults to the name. Neither
// can ever become HTML, SVG or LaTeX.
//
// Each figure is a small function that builds a [chart.Figure], and [sections]
// lists them in the order of the page.
package report
