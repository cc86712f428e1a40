package report

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/report/chart"
)

// Formats are those in which figures can be saved.
var Formats = []string{"svg", "pdf", "png"}

// minDPI is the least resolution at which labels can be read.
const minDPI = 36

// Export chooses what [Report.Files] returns.
type Export struct {
	Format string // one of Formats
	DPI    int    // of png
	// Parameters are those of the posterior's figures and of the table, in this
	// order. Empty means all.
	Parameters []string
	// Figures are kinds of figure, or names of files without the extension. Empty means all.
	Figures []string
}

func (e Export) encode(f chart.Figure) ([]byte, error) {
	switch e.Format {
	case "pdf":
		return f.PDF()
	case "png":
		return f.PNG(e.DPI)
	}
	return f.SVG(), nil
}

// The names under which the page of a comparison, and the draws of its average, are saved.
const ComparisonPage, MixtureTable = "comparison.html", "mixture.csv"

// FileNames matches the name of every file that the commands figures and compare save.
// A later run removes them by it.
var FileNames = regexp.MustCompile(`^(results\.tex|mixture\.csv|comparison\.html|(` +
	`corner|marginals|predicted|curves|waves|waves-parameters|traces|ranks|autocorrelation|sobol-(total|first)|information|information-groups|` +
	`closure-(coverage|ranks)(-\d+)?|(predictions|pulls|discrepancy|design|failures|emulator-(validation|scores|observables))(-.+)?)\.(svg|pdf|png))$`)

// File is a figure or a table, ready to be saved.
type File struct {
	Name    string
	Content []byte
}

// Files returns the figures, and the table of results as results.tex.
func (r *Report) Files(ctx context.Context, e Export) ([]File, error) {
	e.Format = strings.ToLower(e.Format)
	if !slices.Contains(Formats, e.Format) {
		return nil, fault.Setting("--format", "unknown format %q", e.Format).WithFix("The formats are %s.", strings.Join(Formats, ", "))
	}
	if e.Format == "png" && e.DPI < minDPI {
		return nil, fault.Setting("--dpi", "%d is too low to read", e.DPI).WithFix("Use %d or more.", minDPI)
	}
	variables, err := choose("--parameters", newVariables(r.posteriors), e.Parameters, func(v *variable) []string { return []string{v.Name} })
	if err != nil {
		return nil, err
	}
	blocks, err := choose("--figures", figuresOf(r.sections(variables)), e.Figures, func(b *block) []string { return []string{b.kind, b.Name} })
	if err != nil {
		return nil, err
	}
	if len(blocks) == 0 {
		return nil, fault.At("", 0, "there is nothing to draw yet").WithFix("`emucal run` without --until finishes the analysis.")
	}
	files := make([]File, len(blocks))
	err = parallel.Try(ctx, len(blocks), func(i int) (err error) {
		files[i].Name = blocks[i].Name + "." + e.Format
		if files[i].Content, err = e.encode(blocks[i].build()); err != nil {
			return fmt.Errorf("drawing %s: %w", files[i].Name, err)
		}
		return nil
	})
	if len(variables) > 0 {
		files = append(files, File{"results.tex", r.latex(variables)})
	}
	return files, err
}

func figuresOf(sections []*section) (figures []*block) {
	for _, s := range sections {
		for _, b := range s.Blocks {
			if b.build != nil {
				figures = append(figures, b)
			}
		}
	}
	return figures
}

// choose returns those of all that answer to a wanted name, each once, or all if none is wanted.
func choose[T comparable](flag string, all []T, wanted []string, names func(T) []string) ([]T, error) {
	if len(wanted) == 0 {
		return all, nil
	}
	var chosen []T
	for _, want := range wanted {
		matches := slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !slices.Contains(names(one), strings.TrimSpace(want)) })
		if len(matches) == 0 {
			return nil, fault.Setting(flag, "these results have no %q", want).WithFix("Choose from %s.", strings.Join(lists.Distinct(slices.Concat(lists.Map(all, names)...)), ", "))
		}
		chosen = append(chosen, matches...)
	}
	return lists.Distinct(chosen), nil
}

// fileName is the i-th system's name if that is safe in a path, and else its number.
func (r *Report) fileName(i int) string {
	if name := r.systems[i].Name; regexp.MustCompile(`^[A-Za-z][\w.-]{0,60}$`).MatchString(name) {
		return name
	}
	return fmt.Sprint(i + 1)
}
