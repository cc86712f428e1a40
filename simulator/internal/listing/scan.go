package listing

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/emucal/emucal/internal/parallel"
)

// Bounds on what is read in search of names.
const (
	maxTextBytes    = 1 << 20
	maxProgramBytes = 16 << 20 // of an executable
	maxTotalBytes   = 32 << 20
	maxYAMLFiles    = 100 // of which it is asked whether they are workflows
)

// Sources says where to look for a simulator's files. All paths are absolute.
type Sources struct {
	Dir string
	// Search is set for a simulator that can reach Dir. Otherwise only what is
	// declared counts.
	Search bool
	// Declared lists the files and folders in the settings, and programs [OnPath].
	Declared []string
	// WritesDeclared allows that the simulator writes a declared file, as format 1
	// did for one with a version.
	WritesDeclared bool
	// Arguments is the command line.
	Arguments []string
	// Outputs names the files that each run writes where it starts.
	Outputs []string
	// Ignore lists files that count only by their full name, and folders that never do.
	Ignore []string
}

// entry is a file that may come to be listed.
type entry struct {
	File
	folder, name string
	kind         kind
	place        *folder
	ignored      bool
	followed     bool
}

type folder struct {
	path   string // empty, or ending in a slash
	parent *folder
	// A hidden or linked folder is not entered until something names it.
	entered         bool
	named, declared bool
}

// visit is a folder's real path. A declared one is entered a second time, as such.
type visit struct {
	location string
	declared bool
}

type scanner struct {
	Sources
	ignore      map[string]bool
	visited     map[visit]bool
	entries     []*entry
	folders     []*folder
	read, wrote names
	budget      int64
	declared    bool // the workflow's folder is
}

// Scan lists the files that a simulator may use, in order and without digests.
func Scan(sources Sources) []File {
	s := &scanner{Sources: sources, ignore: map[string]bool{}, visited: map[visit]bool{}, read: newNames(), wrote: newNames(), budget: maxTotalBytes}
	for _, path := range s.Ignore {
		s.ignore[Relative(s.Dir, path)] = true
	}
	root := &folder{}
	var declaredFolders []string
	for _, declared := range s.Declared {
		relative := Relative(s.Dir, declared)
		if info, err := os.Stat(locate(s.Dir, relative)); err != nil || !info.IsDir() {
			s.add(root, relative).Role = Declared
		} else if filepath.IsLocal(Relative(declared, s.Dir)) {
			// The workflow's folder and those above it hold the analysis too.
			s.Search, s.declared = true, true
			s.enter(root)
			s.enter(&folder{path: relative + "/"})
		} else {
			declaredFolders = append(declaredFolders, relative+"/")
		}
	}
	if s.Search {
		s.enter(root)
	}
	for _, path := range declaredFolders {
		s.enter(&folder{path: path, named: true, declared: true})
	}
	for _, argument := range s.Arguments {
		s.read.read([]byte(argument), script, s.wrote)
		if !strings.Contains(argument, ">") {
			s.read.addPath(variable.ReplaceAllString(argument, filled)) // it may hold blanks
		}
	}
	for s.follow() {
	}
	return s.list()
}

// Relative returns a path as a [File] holds it.
func Relative(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func (s *scanner) add(place *folder, file string) *entry {
	e := &entry{File: File{Path: file}, place: place, ignored: s.ignore[file]}
	e.folder, e.name = path.Split(file)
	e.kind = kindOf(e.name)
	s.entries = append(s.entries, e)
	return e
}

func (s *scanner) enter(f *folder) {
	f.entered = true
	location, _ := filepath.EvalSymlinks(locate(s.Dir, f.path))
	if s.visited[visit{location, f.declared}] {
		return
	}
	s.visited[visit{location, f.declared}] = true
	children, _ := os.ReadDir(location) // the simulator cannot list it either
	if f.parent != nil && slices.ContainsFunc(children, func(c fs.DirEntry) bool { return marksFolder(filepath.Base(location), c.Name()) }) {
		return
	}
	for _, c := range children {
		child, isDir, linked := f.path+c.Name(), c.IsDir(), c.Type() == fs.ModeSymlink
		if linked {
			info, err := os.Stat(locate(s.Dir, child))
			isDir = err == nil && info.IsDir()
		}
		if !isDir {
			s.add(f, child)
		} else if !s.ignore[Relative(s.Dir, locate(s.Dir, child))] && !toolFolder.MatchString(c.Name()) {
			sub := &folder{path: child + "/", parent: f, named: f.named, declared: f.declared}
			if s.folders = append(s.folders, sub); f.named || !linked && c.Name()[0] != '.' {
				s.enter(sub)
			}
		}
	}
}

// follow marks what the names so far spell, and reads those files for more names.
// It reports whether there may be more.
func (s *scanner) follow() (more bool) {
	m := s.read.matcher()
	for _, f := range s.folders {
		above, name := path.Split(strings.TrimSuffix(f.path, "/"))
		f.named = f.named || f.parent.named || m.inFull(above, name)
		if !f.entered && (f.named || m.parts[name] || m.words[name]) {
			s.enter(f)
			more = true
		}
	}
	for _, e := range s.entries {
		if e.followed || e.Role < Declared && (e.kind == debris || slices.Contains(s.Outputs, e.Path)) {
			continue
		}
		// Of the tables in a folder or a pattern there may be very many, so only
		// programs and what is named singly are read.
		single := e.Role == Declared || m.last[e.name] || e.name == "Makefile" && m.words["make"]
		inFolder := e.place.named && (e.kind != document || e.place.declared)
		if single || !e.ignored && (inFolder || m.matches(e.folder, e.name) || m.byStem(e.folder, e.name, e.kind)) {
			e.Role = max(e.Role, Named)
			e.Optional = e.Role == Named && !inFolder && m.last[e.name] && !strings.Contains(e.name, ".")
			if (single || e.kind.isProgram()) && !e.ignored && s.Search {
				e.followed, more = true, true
				s.read.read(s.contents(e), e.kind, s.wrote)
			}
		}
	}
	return more
}

// contents returns nothing for a file that is beyond the bounds, or is binary data
// or an installed binary.
func (s *scanner) contents(e *entry) []byte {
	location := locate(s.Dir, e.Path)
	info, err := os.Stat(location)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	limit := int64(maxTextBytes)
	compiled := e.InFolder() && (info.Mode()&0o111 != 0 || e.kind == library)
	if compiled {
		limit = maxProgramBytes
	}
	if info.Size() > min(limit, s.budget) {
		return nil
	}
	s.budget -= info.Size()
	contents, _ := os.ReadFile(location) // the simulator cannot read it either
	if !compiled && slices.Contains(contents, 0) {
		return nil
	}
	return contents
}

// workflowNames returns what the workflows in the folder name: themselves, their
// data and their simulators' scripts.
func (s *scanner) workflowNames() names {
	n := newNames()
	files := slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return path.Ext(e.name) != ".yaml" && path.Ext(e.name) != ".yml" })
	slices.SortStableFunc(files, func(a, b *entry) int { return len(a.folder) - len(b.folder) })
	for _, e := range files[:min(len(files), maxYAMLFiles)] {
		if text := s.contents(e); !slices.ContainsFunc(workflowKeys, func(key *regexp.Regexp) bool { return !key.Match(text) }) {
			n.last[e.name] = true
			n.read(text, other, newNames())
		}
	}
	return n
}

func (s *scanner) list() []File {
	s.budget = maxTotalBytes
	wrote, workflows := s.wrote.matcher(), s.workflowNames()
	var files []File
	for _, e := range s.entries {
		written := wrote.inFull(e.folder, e.name)
		if e.Role == Unnamed {
			usable := e.kind < plain && e.name[0] != '.' || e.kind == plain && s.declared
			if !usable || written || e.ignored || workflows.last[e.name] || slices.Contains(s.Outputs, e.Path) ||
				e.kind.isProgram() && e.kind != library && analysis.Match(s.contents(e)) {
				continue
			}
		}
		if written && e.Role != Declared {
			e.Writer = Simulator
		} else if e.Role == Unnamed || !e.kind.isProgram() && e.folder != OnPath && (e.Role == Named || s.WritesDeclared) {
			e.Writer = Either
		}
		files = append(files, e.File)
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(b.Role, a.Role)) })
	files = slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
	parallel.Each(len(files), func(i int) { files[i].Stamp = stat(s.Dir, files[i].Path) })
	// A second edit within the same tick would leave the stamp as it is.
	if slices.ContainsFunc(files, func(f File) bool { return time.Since(time.Unix(0, f.Changed)).Abs() < Tick }) {
		time.Sleep(Tick)
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Size == 0 && !strings.HasPrefix(f.Path, OnPath) })
}
