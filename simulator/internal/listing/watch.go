package listing

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Change is a file that has not stood still since a [Watcher] began.
type Change struct {
	File // as it is now
	// Edited says that its contents differ from the listing's. If not, it was touched
	// or an edit was undone, and nothing tells which.
	Edited bool `json:",omitempty"`
	Grew   bool `json:",omitempty"`
	// During says that it changed in the time asked about, and not only before.
	During bool `json:",omitempty"`

	noticed time.Time
}

// Watcher compares files with their listing. Since any write moves a file's ctime,
// one look covers all the time since the one before.
type Watcher struct {
	dir     string
	listed  []File
	seen    []Stamp
	changes map[int]Change
}

// Watch begins to watch files that were listed at the given time, perhaps on another
// machine. A program on PATH that is older than that is this machine's own copy.
func Watch(dir string, files []File, listedAt int64) *Watcher {
	w := &Watcher{dir: dir, listed: slices.Clone(files), changes: map[int]Change{}}
	for i, f := range files {
		if strings.HasPrefix(f.Path, OnPath) {
			if now := stat(dir, f.Path); now != f.Stamp && now.Changed < listedAt {
				w.listed[i].Stamp, w.listed[i].Digest = now, Hash(locate(dir, f.Path))
			}
		}
		w.seen = append(w.seen, w.listed[i].Stamp)
	}
	w.Look()
	maps.DeleteFunc(w.changes, func(_ int, c Change) bool { return !c.Edited })
	return w
}

// Look takes note of the files that have changed since the last look.
func (w *Watcher) Look() {
	for i, listed := range w.listed {
		now := listed
		now.Stamp, now.Digest = stat(w.dir, listed.Path), ""
		if now.Stamp != w.seen[i] && (now.Size > 0 || listed.Essential()) {
			edited := !now.Same(w.dir, listed)
			w.seen[i], w.changes[i] = now.Stamp, Change{File: now, Edited: edited, Grew: now.Size > listed.Size, noticed: time.Now()}
		}
	}
}

// Changes lists all that has been noticed, for a run that began at start. Changes
// before that matter too, since a process may hold what it read then.
func (w *Watcher) Changes(start time.Time) []Change {
	var changes []Change
	for _, i := range slices.Sorted(maps.Keys(w.changes)) {
		c := w.changes[i]
		c.During = c.noticed.After(start)
		changes = append(changes, c)
	}
	return changes
}
