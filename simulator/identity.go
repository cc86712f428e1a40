package simulator

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/simulator/internal/listing"
)

// ErrChanged is the error of a campaign whose simulator was edited while it went on.
var ErrChanged = errors.New("changed while the campaign was going on; the finished runs are kept")

// Describe returns a digest of the settings that decide a simulator's results, and
// where to look for its files. Time limits, retries, replicates and the version are
// no part of the digest. Setup.Dir must be absolute.
func (c Config) Describe(setup Setup) (settings string, sources listing.Sources, err error) {
	h := hasher{dir: setup.Dir}
	_, err = c.digest(setup, &h)
	sources = listing.Sources{
		Dir: setup.Dir, Declared: h.declared, WritesDeclared: c.Version != "", Arguments: slices.Concat(c.Command, c.Plugin),
		Outputs: []string{"parameters.json", defaultOutputs, dakotaParameters, dakotaResults},
	}
	if c.Dakota != nil {
		sources.Arguments = slices.Concat(c.Dakota.Driver, c.Dakota.Components)
	}
	sources.Search = len(sources.Arguments) > 0
	for _, source := range c.Outputs {
		sources.Outputs = append(sources.Outputs, source.File)
	}
	for _, path := range setup.Ignore {
		sources.Ignore = append(sources.Ignore, resolve(setup.Dir, path))
	}
	// The order of these lists means nothing, and depends only adds files.
	c.Copy, c.Depends = slices.Sorted(slices.Values(c.Copy)), nil
	settings, _ = c.digest(setup, &hasher{dir: setup.Dir, asTyped: true})
	return settings, sources, err
}

// Digest is like the digest of [Config.Describe], with each file in the settings
// standing for its contents, as hash gives them or leaves them out. It is the name of a simulator in
// format 1 of the journal, so it must not change.
func (c Config) Digest(setup Setup, hash func(path string, size int64) string) (string, error) {
	return c.digest(setup, &hasher{dir: setup.Dir, hash: hash})
}

func (c Config) digest(setup Setup, h *hasher) (string, error) {
	settings := Config{
		Builtin: c.Builtin, Formula: c.Formula, Stdin: c.Stdin, Outputs: c.Outputs, X: c.X,
		Command: h.arguments(c.Command, false), Plugin: h.arguments(c.Plugin, true),
	}
	var extras []string // what else decides the results
	switch {
	case c.Builtin != "":
		model, err := Builtin(c.Builtin)
		extras, h.err = []string{model.Version}, err
	case c.Formula != nil:
		extras = c.neededPoints(setup)
	case c.Dakota != nil:
		settings.Dakota = new(*c.Dakota)
		settings.Dakota.Driver, extras = h.arguments(c.driver(h.dir), false), slices.Clone(setup.Parameters)
	case c.UMBridge != nil:
		settings.UMBridge = new(*c.UMBridge)
		settings.UMBridge.Observables, extras = c.UMBridge.outputNames(setup.Needed), slices.Clone(setup.Parameters)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Templates)) {
		extras = append(extras, name, h.tree("simulator.templates."+name, c.Templates[name]))
	}
	for _, path := range c.Copy {
		settings.Copy = append(settings.Copy, filepath.Base(path), h.tree("simulator.copy", path))
	}
	for _, path := range c.Depends {
		settings.Depends = append(settings.Depends, h.tree("simulator.depends", path))
	}
	text, err := json.Marshal([]any{settings, extras})
	sum := sha256.Sum256(text)
	return fmt.Sprintf("sim-%x", sum[:8]), cmp.Or(h.err, err)
}

// hasher replaces the names of files by their contents' digests.
type hasher struct {
	dir      string
	hash     func(path string, size int64) string // if nil, the files are only collected
	asTyped  bool                                 // leaves the names as they are
	declared []string
	err      error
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
	if h.asTyped {
		return argv
	}
	argv = slices.Clone(argv)
	for i, argument := range argv {
		if i == 0 && !strings.Contains(argument, "/") {
			// It may be found only on the cluster, whose PATH is not this one.
			if path, err := exec.LookPath(argument); err == nil {
				argv[0] = h.tree("simulator", path)
			}
			h.declared = []string{listing.OnPath + argument} // in place of the path, which differs between machines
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
	if h.asTyped {
		return name
	}
	root, sum := resolve(h.dir, name), sha256.New()
	h.declared = append(h.declared, filepath.Clean(root))
	_, err := os.Stat(root)
	if h.hash != nil {
		err = walk(root, func(path, relative string, info fs.FileInfo) error {
			if info.IsDir() {
				return nil
			} else if digest := h.hash(path, info.Size()); digest != "" {
				fmt.Fprintf(sum, "%q %s\n", relative, digest)
			}
			return nil
		})
	}
	if err != nil && h.err == nil {
		h.err = fault.Setting(key, "%v", err)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
