package simulator

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// Identity tells simulators apart by what decides their results: their settings,
// and the contents of the files that these name, wherever the files lie.
type Identity struct {
	// Name is [Config.Version] if that is set, and otherwise Contents.
	Name string
	// Contents is a digest of the settings and the files.
	Contents string
	// Files are those that [Identity.Verify] watches.
	Files []File
}

// File is the state of one of a simulator's files.
type File struct {
	Path, Digest   string
	Size, Modified int64
}

// Identify reads a simulator's files and returns its identity. Time limits,
// retries and replicates are no part of it.
func Identify(config Config, setup Setup) (Identity, error) {
	dir, err := filepath.Abs(setup.Dir)
	if err != nil {
		return Identity{}, err
	}
	h := hasher{dir: dir}
	settings := Config{
		Builtin: config.Builtin, Formula: config.Formula, Stdin: config.Stdin, Outputs: config.Outputs,
		Command: h.arguments(config.Command, false), Plugin: h.arguments(config.Plugin, true),
	}
	var extras []string // what else decides the results
	switch {
	case config.Builtin != "":
		model, err := Builtin(config.Builtin)
		extras, h.err = []string{model.Version}, err
	case config.Dakota != nil:
		settings.Dakota = new(*config.Dakota)
		settings.Dakota.Driver, extras = h.arguments(config.Dakota.Driver, false), slices.Clone(setup.Parameters)
	case config.UMBridge != nil:
		settings.UMBridge = new(*config.UMBridge)
		settings.UMBridge.Observables, extras = config.UMBridge.outputNames(setup.Needed), slices.Clone(setup.Parameters)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Templates)) {
		extras = append(extras, name, h.tree("simulator.templates."+name, config.Templates[name]))
	}
	for _, path := range config.Copy {
		settings.Copy = append(settings.Copy, filepath.Base(path), h.tree("simulator.copy", path))
	}
	for _, path := range config.Depends {
		settings.Depends = append(settings.Depends, h.tree("simulator.depends", path))
	}
	text, err := json.Marshal([]any{settings, extras})
	sum := sha256.Sum256(text)
	id := Identity{Contents: fmt.Sprintf("sim-%x", sum[:8])}
	if id.Name = cmp.Or(config.Version, id.Contents); config.Version == "" {
		id.Files = h.files
	}
	return id, cmp.Or(h.err, err)
}

// ErrChanged is the error of [Identity.Verify].
var ErrChanged = errors.New("changed while the campaign was going on; the finished runs are kept")

// Verify fails if a file has been edited since [Identify], so that no run of the
// new simulator is kept as one of the old.
func (id Identity) Verify() error {
	for _, f := range id.Files {
		if info, err := os.Stat(f.Path); err == nil && info.Size() == f.Size && info.ModTime().UnixNano() == f.Modified {
			continue
		}
		if now, err := readFile(f.Path); err != nil || now.Digest != f.Digest {
			return fmt.Errorf("%s %w\n  Undo the edit, or run again. If the simulator itself writes that file, name it *.log or set simulator.version", f.Path, ErrChanged)
		}
	}
	return nil
}

// hasher replaces the names of files by their contents' digests.
type hasher struct {
	dir   string
	files []File
	err   error
}

// These find a file named within an argument, as in --input={workflow}/a.cfg or in
// a line for sh -c. The target of a redirection keeps its >, and so is no path.
var (
	quotedPath   = regexp.MustCompile(`(?:>\s*)?["'](?:\{workflow\})?/[^"']+["']`)
	barePath     = regexp.MustCompile(`(?:>\s*["']?)?(?:\{workflow\}|\B)/[^\s"';|&<>()]+`)
	quotedFolder = strings.NewReplacer(`"{workflow}"/`, "{workflow}/", `'{workflow}'/`, "{workflow}/")
)

// arguments digests a command line. A plugin starts in the workflow's folder, so
// any of its arguments may be a file there.
func (h *hasher) arguments(argv []string, relative bool) []string {
	argv = slices.Clone(argv)
	for i, argument := range argv {
		if i == 0 && !strings.Contains(argument, "/") {
			// It may be found only on the cluster, whose PATH is not this one.
			if path, err := exec.LookPath(argument); err == nil {
				argv[0], _ = (&hasher{}).named(path, true) // not watched: a node may have another
			}
			continue
		}
		flag, value, _ := strings.Cut(argument, "=")
		if digest, ok := h.named(argument, relative || i == 0); ok {
			argv[i] = digest
		} else if digest, ok := h.named(value, relative); ok {
			argv[i] = flag + "=" + digest
		} else {
			argv[i] = h.within(argument)
		}
	}
	return argv
}

// within digests the files that are named inside a text.
func (h *hasher) within(text string) string {
	text = quotedFolder.Replace(text)
	for _, paths := range []*regexp.Regexp{quotedPath, barePath} {
		text = paths.ReplaceAllStringFunc(text, func(path string) string {
			if digest, ok := h.named(strings.Trim(path, `"'`), false); ok {
				return digest
			}
			return path
		})
	}
	return text
}

// named returns the digest of the file that text names, or else text. A log is
// what a program writes, and no part of it.
func (h *hasher) named(text string, relative bool) (string, bool) {
	path := resolve(h.dir, text)
	anchored := filepath.IsAbs(text) || strings.HasPrefix(text, "{workflow}")
	if !relative && !anchored || !isFile(path) || filepath.Ext(path) == ".log" {
		return text, false
	}
	return h.tree("simulator", text), true
}

// tree digests a file, or a folder with all that is in it.
func (h *hasher) tree(key, name string) string {
	sum := sha256.New()
	err := walk(resolve(h.dir, name), func(path, relative string, info fs.FileInfo) error {
		if info.IsDir() {
			return nil
		}
		f, err := readFile(path)
		h.files = append(h.files, f)
		fmt.Fprintf(sum, "%q %s\n", relative, f.Digest)
		return err
	})
	if err != nil && h.err == nil {
		h.err = fault.Setting(key, "%v", err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func readFile(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return File{}, err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return File{Path: path, Digest: fmt.Sprintf("%x", sum.Sum(nil)), Size: info.Size(), Modified: info.ModTime().UnixNano()}, err
}
