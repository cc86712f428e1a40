package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/emucal/emucal/internal/fault"
)

// Folder is a results folder. A step writes its files and then commits them, so
// after a crash a file either matches the manifest or is rebuilt.
type Folder struct {
	Dir      string
	Manifest Manifest

	decoded map[string]decoded // by the artifact's name
}

// Empty returns a folder in which nothing has been made.
func Empty(dir string) *Folder {
	return &Folder{Dir: dir, Manifest: Manifest{Format: Format, Steps: map[string]Entry{}}, decoded: map[string]decoded{}}
}

// ErrDamaged marks a file that is missing or is not what the manifest recorded.
var ErrDamaged = errors.New("damaged")

// Open reads the manifest in dir. If it is missing (fs.ErrNotExist) or damaged
// (ErrDamaged), Open also returns an empty folder in which to rebuild.
func Open(dir string) (*Folder, error) {
	f := Empty(dir)
	path := f.Path(ManifestName)
	data, err := os.ReadFile(path)
	if err != nil {
		return f, err
	}
	var m Manifest
	err = json.Unmarshal(data, &m)
	switch {
	case m.Format != 0 && m.Format != Format:
		return nil, fmt.Errorf("%s has format %d, and this emucal reads format %d", path, m.Format, Format)
	case err != nil || m.SHA256 != m.checksum():
		return f, fmt.Errorf("%s is %w", path, ErrDamaged)
	}
	f.Manifest = m
	return f, nil
}

// Path returns the path of a file in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// NotRunYet is what [Folder.Miss] says of a step that has never finished.
const NotRunYet = "not run yet"

// Changed is what [Folder.Miss] says of a step of which these inputs have changed.
func Changed(inputs []string) string { return "changed: " + fault.List(inputs) }

// Miss says why a step must run, or returns "" when its files were made from
// these inputs and are intact.
func (f *Folder) Miss(step string, in Inputs) string {
	entry, ok := f.Manifest.Steps[step]
	if !ok || entry.Inputs == nil {
		return NotRunYet
	}
	if changed := in.Changes(entry.Inputs); changed != nil {
		return Changed(changed)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Artifacts)) {
		if err := f.Check(name); err != nil {
			return err.Error()
		}
	}
	return ""
}

// Artifact returns what the manifest recorded of a file.
func (f *Folder) Artifact(name string) (Artifact, bool) {
	for _, entry := range f.Manifest.Steps {
		if artifact, ok := entry.Artifacts[name]; ok {
			return artifact, true
		}
	}
	return Artifact{}, false
}

// Current reports whether a step belongs to the workflow that was last run.
func (f *Folder) Current(step string) bool {
	return slices.ContainsFunc(f.Manifest.Latest.Steps, func(s StepState) bool { return s.Name == step })
}

// Has reports whether a current step made the file.
func (f *Folder) Has(name string) bool {
	return slices.ContainsFunc(f.Manifest.Latest.Steps, func(s StepState) bool {
		_, made := f.Manifest.Steps[s.Name].Artifacts[name]
		return made
	})
}

// Artifacts lists the recorded files in order of name.
func (f *Folder) Artifacts() []string {
	var names []string
	for _, entry := range f.Manifest.Steps {
		names = slices.AppendSeq(names, maps.Keys(entry.Artifacts))
	}
	slices.Sort(names)
	return names
}

// Check compares a file with its recorded checksum, without parsing it.
func (f *Folder) Check(name string) error {
	sum, err := HashFile(f.Path(name))
	return f.compare(name, sum, err)
}

func (f *Folder) compare(name, sum string, readErr error) error {
	want, ok := f.Artifact(name)
	switch {
	case !ok:
		return fmt.Errorf("%s has not been made: %w", name, fs.ErrNotExist)
	case want.Format != Format:
		return fmt.Errorf("%s has format %d, and this emucal reads format %d", name, want.Format, Format)
	case errors.Is(readErr, fs.ErrNotExist):
		return fmt.Errorf("%s is %w: the file is missing", name, ErrDamaged)
	case readErr != nil:
		return readErr
	case sum != want.SHA256:
		return fmt.Errorf("%s is %w: its checksum is not the recorded one", name, ErrDamaged)
	}
	return nil
}

// Read returns a recorded file's contents, once they match its checksum.
func (f *Folder) Read(name string) ([]byte, error) {
	data, err := os.ReadFile(f.Path(name))
	if err := f.compare(name, Hash(data), err); err != nil {
		return nil, err
	}
	return data, nil
}

// Commit records a finished step. Files that the step made earlier and no longer
// makes are removed, so none goes stale.
func (f *Folder) Commit(step string, entry Entry) error {
	earlier := f.Manifest.Steps[step]
	for otherStep, other := range f.Manifest.Steps {
		for name := range entry.Artifacts {
			if _, taken := other.Artifacts[name]; taken {
				delete(other.Artifacts, name)
				f.Manifest.Steps[otherStep] = Entry{Artifacts: other.Artifacts} // never a hit again
			}
		}
	}
	entry.Key = entry.Inputs.Key()
	f.Manifest.Steps[step] = entry
	return errors.Join(f.Save(), f.remove(earlier))
}

// Drop forgets a step and removes its files.
func (f *Folder) Drop(step string) error {
	entry := f.Manifest.Steps[step]
	delete(f.Manifest.Steps, step)
	return errors.Join(f.Save(), f.remove(entry))
}

func (f *Folder) remove(entry Entry) error {
	var errs []error
	for name := range entry.Artifacts {
		if !filepath.IsLocal(name) {
			continue
		}
		if err := os.Remove(f.Path(name)); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			_ = os.Remove(f.Path(dir)) // if that has left it empty
		}
	}
	return errors.Join(errs...)
}

// Save writes the manifest.
func (f *Folder) Save() error {
	f.Manifest.SHA256 = f.Manifest.checksum()
	_, err := Save(f, JSONCodec[Manifest](ManifestName), f.Manifest, 0o666)
	return err
}
