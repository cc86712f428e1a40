package simulator

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/simulator/internal/extract"
)

// Folders describes finished runs that each lie in a folder of their own.
type Folders struct {
	// Pattern fits the folders, as in runs/run_*.
	Pattern string `yaml:"pattern" json:"pattern"`
	// Parameters says where in each folder the parameters are, as outputs does for the results.
	Parameters Sources `yaml:"parameters" json:"parameters"`
	// Outputs says where in each folder the results are. The default is outputs.txt.
	Outputs Sources `yaml:"outputs,omitempty" json:"outputs,omitempty"`
	// ByIndex declares that numbered outputs mean the same in all runs, although their
	// count or a coordinate beside them differs.
	ByIndex bool `yaml:"by_index,omitempty" json:"by_index,omitempty"`
}

// FolderReader reads the runs of some [Folders].
type FolderReader struct {
	// Paths are the folders in natural order, in which run_2 precedes run_10.
	Paths []string

	parameters, outputs []reader
}

var digits = regexp.MustCompile(`\d+`)

// Open finds the folders as seen from dir. The key is theirs in the workflow.
func (f Folders) Open(key, dir string) (*FolderReader, error) {
	if f.Pattern == "" || len(f.Parameters) == 0 {
		return nil, fault.Setting(key, "needs a pattern and the file of the parameters").
			WithFix("Write folders: {pattern: runs/*, parameters: input.txt, outputs: outputs.txt}.")
	}
	parameters, errParameters := f.Parameters.readers(key + ".parameters")
	outputs, err := f.Outputs.readers(key + ".outputs")
	if err = cmp.Or(errParameters, err); err != nil {
		return nil, err
	}
	for i, r := range parameters {
		if r.labelled {
			parameters[i].extract = extract.LinesAmongText // a card has other settings too
		}
	}
	pattern := f.Pattern
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(strings.NewReplacer("[", `\[`, "*", `\*`, "?", `\?`, `\`, `\\`).Replace(dir), pattern)
	}
	paths, _ := filepath.Glob(filepath.Clean(pattern)) // nothing fits a malformed one
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.IsDir() || strings.HasPrefix(filepath.Base(path), ".")
	})
	if len(paths) == 0 {
		return nil, fault.Setting(key+".pattern", "no folder fits %q", f.Pattern).WithFix("Paths are relative to the workflow file.")
	}
	padded := make(map[string]string, len(paths))
	for _, path := range paths {
		padded[path] = digits.ReplaceAllStringFunc(path, func(number string) string { return fmt.Sprintf("%020s", number) })
	}
	slices.SortStableFunc(paths, func(a, b string) int { return strings.Compare(padded[a], padded[b]) })
	return &FolderReader{Paths: paths, parameters: parameters, outputs: outputs}, nil
}

// Files names those that are read in each folder.
func (f *FolderReader) Files() []string {
	return slices.Compact(lists.Map(slices.Concat(f.parameters, f.outputs), func(r reader) string { return r.File }))
}

func (f *FolderReader) files(i int) runFiles {
	return runFiles{dir: f.Paths[i], stdout: filepath.Join(f.Paths[i], stdout)}
}

// Point reads the named parameters of run i. Their letter case counts only where it must.
func (f *FolderReader) Point(i int, names []string) ([]float64, error) {
	card, err := readResults(f.files(i), f.parameters)
	if err != nil {
		return nil, err
	}
	point := make([]float64, len(names))
	for j, name := range names {
		k := slices.Index(card.Names, name)
		if k < 0 {
			k = slices.IndexFunc(card.Names, func(other string) bool { return strings.EqualFold(other, name) && !slices.Contains(names, other) })
		}
		if k < 0 || !numeric.Finite(card.Values[k]) {
			return nil, failuref("it has no number for the parameter %s; it has %s", name, fault.List(card.Names))
		}
		point[j] = card.Values[k]
	}
	return point, nil
}

// Output reads the results of run i.
func (f *FolderReader) Output(i int) (Output, error) {
	output, err := readResults(f.files(i), f.outputs)
	if err != nil {
		return output, err
	}
	return output, output.check()
}
