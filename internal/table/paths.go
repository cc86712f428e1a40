package table

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/glob"
)

// Paths is a setting that names one file or a list of them.
type Paths []string

// UnmarshalYAML takes a single name for a list of one.
func (p *Paths) UnmarshalYAML(unmarshal func(any) error) error {
	var one string
	if unmarshal(&one) == nil {
		*p = Paths{one}
		return nil
	}
	return unmarshal((*[]string)(p))
}

// Resolve returns the files as seen from dir. A file name with * or ? stands for
// all that fit it in its folder, in alphabetical order.
func (p Paths) Resolve(dir string) ([]string, error) {
	var files []string
	for _, path := range p {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		folder, pattern := filepath.Split(path)
		if _, err := os.Stat(path); err == nil || !strings.ContainsAny(pattern, "*?") {
			files = append(files, path)
			continue
		}
		before := len(files)
		entries, _ := os.ReadDir(filepath.Clean(folder)) // nothing fits in a folder that cannot be read
		for _, entry := range entries {
			if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && glob.Match(pattern, entry.Name()) {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
		if len(files) == before {
			return nil, fault.At(path, 0, "no file fits this pattern")
		}
	}
	return files, nil
}

// DataFile names a file of measurements.
type DataFile struct {
	Path   string   `yaml:"path" json:"path" jsonschema:"description=The file."`
	Groups []string `yaml:"groups,omitempty" json:"groups,omitempty" jsonschema:"description=Names for the variables of a HEPData table in their order."`
}

// UnmarshalYAML takes a bare name for the path.
func (f *DataFile) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&f.Path) == nil {
		return nil
	}
	type plain DataFile
	return unmarshal((*plain)(f))
}

// DataFiles is a setting that names one file of measurements or a list of them.
type DataFiles []DataFile

// UnmarshalYAML takes a single file for a list of one.
func (f *DataFiles) UnmarshalYAML(unmarshal func(any) error) error {
	var list []any
	if unmarshal(&list) == nil {
		return unmarshal((*[]DataFile)(f))
	}
	*f = make(DataFiles, 1)
	return unmarshal(&(*f)[0])
}

// Resolve is [Paths.Resolve] for each file.
func (f DataFiles) Resolve(dir string) (DataFiles, error) {
	var files DataFiles
	for _, file := range f {
		paths, err := Paths{file.Path}.Resolve(dir)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			files = append(files, DataFile{path, file.Groups})
		}
	}
	return files, nil
}
