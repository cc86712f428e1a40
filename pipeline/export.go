package pipeline

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
)

// Exports lists the tables of [Results.Export], the default first.
var Exports = []string{"draws", "curves", "predictive"}

// Export loads one of the [Exports], and returns a function that writes it in the
// format csv or arrow. The system matters only to the table predictive.
func (r *Results) Export(name, system, format string) (write func(io.Writer) error, err error) {
	t, err := r.exported(name, system)
	if format == "arrow" {
		return func(w io.Writer) error { return store.Encode(w, t) }, err
	}
	return func(w io.Writer) error { return writeCSV(w, t) }, err
}

func (r *Results) exported(name, system string) (store.Table, error) {
	switch name {
	case "draws":
		t, err := r.drawsAndDerived()
		t.Columns = slices.DeleteFunc(t.Columns, func(c store.Column) bool { return c.Name == "log_prior" || c.Name == "log_likelihood" })
		return t, err
	case "curves":
		if r.has(checksFile) && !r.has(curvesFile) {
			return store.Table{}, fault.At(r.Dir(), 0, "the workflow has no derived curve").WithFix("Give a quantity under `derived:` an `over:`.")
		}
		return r.readTable(curvesFile)
	case "predictive":
		s, err := r.System(system)
		if err != nil {
			return store.Table{}, err
		}
		return r.readTable(s.file(predictiveFile))
	}
	return store.Table{}, fault.At("--table", 0, "there is no table %q", name).WithFix("The tables are %s.", strings.Join(Exports, ", "))
}

// drawsAndDerived is posterior.arrow with the derived quantities after its last column.
func (r *Results) drawsAndDerived() (store.Table, error) {
	t, err := r.readTable(posteriorFile)
	if err != nil || !r.has(derivedFile) {
		return t, err
	}
	derived, err := r.readTable(derivedFile)
	if err != nil {
		return t, err
	}
	t.Columns = append(t.Columns, derived.Columns[indexColumns:]...)
	return t, nil
}

func writeCSV(w io.Writer, t store.Table) error {
	out := table.NewWriter(w)
	out.Text(t.Names()...).EndRow()
	for i := range t.Rows() {
		for _, c := range t.Columns {
			switch values := c.Values.(type) {
			case []float64:
				out.Numbers(values[i])
			case []int64:
				out.Ints(int(values[i]))
			case []string:
				out.Text(values[i])
			}
		}
		out.EndRow()
	}
	return out.Flush()
}

// ExportGetDist writes the draws as GetDist's files: root.paramnames,
// root.ranges, and root_1.txt and so on for the chains. It returns their paths.
func (r *Results) ExportGetDist(root string) ([]string, error) {
	t, err := r.drawsAndDerived()
	if err != nil {
		return nil, err
	}
	var c checks
	if err := r.readJSON(checksFile, &c); err != nil {
		return nil, err
	}
	names, ranges, columns := r.getDistParameters(t, c)
	if err := os.MkdirAll(filepath.Dir(root), 0o777); err != nil {
		return nil, err
	}
	var paths []string
	write := func(suffix string, text []byte) {
		paths = append(paths, root+suffix)
		err = errors.Join(err, os.WriteFile(root+suffix, text, 0o666))
	}
	write(".paramnames", names)
	write(".ranges", ranges)
	logPrior, logLikelihood := store.Values[float64](t, "log_prior"), store.Values[float64](t, "log_likelihood")
	length := t.Rows() / c.Sampler.Chains
	for chain := range c.Sampler.Chains {
		var text []byte
		for i := chain * length; i < (chain+1)*length; i++ {
			text = strconv.AppendFloat(append(text, "1 "...), -(logPrior[i] + logLikelihood[i]), 'g', -1, 64)
			for _, column := range columns {
				text = strconv.AppendFloat(append(text, ' '), column[i], 'g', -1, 64)
			}
			text = append(text, '\n')
		}
		write(fmt.Sprintf("_%d.txt", chain+1), text)
	}
	// GetDist loads every chain that it finds, so those of a larger export must go.
	for chain := c.Sampler.Chains; err == nil && os.Remove(fmt.Sprintf("%s_%d.txt", root, chain+1)) == nil; {
		chain++
	}
	return paths, err
}

// notGetDist matches what GetDist gives a meaning to, in a name and in a label.
var (
	notGetDistName  = regexp.MustCompile(`[\s*?#]`)
	notGetDistLabel = regexp.MustCompile(`[$#!\r\n]`)
)

func (r *Results) getDistParameters(t store.Table, c checks) (names, ranges []byte, columns [][]float64) {
	labelled := &Summary{Parameters: c.Parameters, Derived: c.Derived}
	r.label(labelled)
	add := func(s calibrate.Summary, mark string) string {
		name := notGetDistName.ReplaceAllString(s.Name, "_")
		label := notGetDistLabel.ReplaceAllString(s.Label, "")
		if label == "" {
			label = `\mathrm{` + strings.ReplaceAll(name, "_", `\_`) + "}"
		}
		names, columns = fmt.Appendf(names, "%s%s\t%s\n", name, mark, label), append(columns, store.Values[float64](t, s.Name))
		return name
	}
	for i, p := range labelled.Parameters {
		ranges = fmt.Appendf(ranges, "%s\t%v\t%v\n", add(p, ""), c.Ranges[i][0], c.Ranges[i][1])
	}
	for _, q := range labelled.Derived {
		add(q.Summary, "*")
	}
	return names, ranges, columns
}
