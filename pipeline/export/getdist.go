package export

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/report/label"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/results"
)

// GetDist writes the draws as GetDist's files: root.paramnames, root.ranges,
// and root_1.txt and so on for the chains. It returns their paths.
func GetDist(f *results.Folder, root string) (paths []string, err error) {
	draws, t, errDraws := drawsAndDerived(f)
	checks, errChecks := results.Read(f, results.ChecksFile)
	summary, err := f.Summary()
	if err = cmp.Or(errDraws, errChecks, err); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(root), 0o777); err != nil {
		return nil, err
	}
	write := func(suffix string, text []byte) {
		paths = append(paths, root+suffix)
		err = errors.Join(err, os.WriteFile(root+suffix, text, 0o666))
	}
	var (
		names, ranges []byte
		columns       [][]float64
	)
	add := func(s calibrate.Summary, mark string) string {
		name := notInName.ReplaceAllString(s.Name, "_")
		names, columns = fmt.Appendf(names, "%s%s\t%s\n", name, mark, mathLabel(s.Label, s.Name)), append(columns, store.Values[float64](t, s.Name))
		return name
	}
	for i, p := range summary.Parameters {
		ranges = fmt.Appendf(ranges, "%s\t%v\t%v\n", add(p, ""), checks.Ranges[i][0], checks.Ranges[i][1])
	}
	for _, q := range summary.Derived {
		add(q.Summary, "*")
	}
	write(".paramnames", names)
	write(".ranges", ranges)
	length := t.Rows() / draws.Chains
	for chain := range draws.Chains {
		var text []byte
		for i := chain * length; i < (chain+1)*length; i++ {
			text = strconv.AppendFloat(append(text, "1 "...), -(draws.LogPrior[i] + draws.LogLikelihood[i]), 'g', -1, 64)
			for _, column := range columns {
				text = strconv.AppendFloat(append(text, ' '), column[i], 'g', -1, 64)
			}
			text = append(text, '\n')
		}
		write(fmt.Sprintf("_%d.txt", chain+1), text)
	}
	// GetDist loads every chain that it finds, so those of a larger export must go.
	for chain := draws.Chains; err == nil && os.Remove(fmt.Sprintf("%s_%d.txt", root, chain+1)) == nil; {
		chain++
	}
	return paths, err
}

// These match what GetDist gives a meaning to, in a name and in a label.
var (
	notInName  = regexp.MustCompile(`[\s*?#]`)
	notInLabel = regexp.MustCompile(`\\?[$#!]|[\r\n]`)
)

var betweenDollars = regexp.MustCompile(`\$[^$]*[^$\\]\$`)

// mathLabel returns a label for GetDist, which sets all of it as a formula. What
// the user put between dollars is kept as typed, and the rest is set as upright text.
func mathLabel(text, name string) string {
	text = label.Or(text, name)
	formulas := append(betweenDollars.FindAllString(text, -1), "")
	var out strings.Builder
	for i, plain := range betweenDollars.Split(text, -1) {
		out.WriteString(strings.ReplaceAll(label.LaTeX(plain), `\mbox{`, `\mathrm{`) + formulas[i])
		if i < len(formulas)-1 {
			out.WriteString(" ") // which ends a command
		}
	}
	// GetDist trims the line, so a blank of TeX must not end it.
	return strings.TrimSuffix(strings.TrimSpace(notInLabel.ReplaceAllString(out.String(), "")), `\`)
}
