package results

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
)

// What a results folder holds besides its artifacts.
const (
	LogFile = "log.jsonl"
	// These exist while their work is unfinished.
	SamplerCheckpoint = "calibrate.checkpoint"
	ClosureCheckpoint = "closure.checkpoint"
	// Commands save into these unless told otherwise.
	FiguresFolder    = "figures"
	ComparisonFolder = "comparison"
	GetDistFolder    = "getdist"
)

// ours matches the names that emucal may give to something in a results folder.
var ours = regexp.MustCompile(`^(.+\.(arrow|checkpoint)|(manifest|checks|dependence|prior|columns|emulator|waves)(\..+)?\.json|report\.html|log\.jsonl|runs|emulators|from|figures|comparison|getdist|\.lock)$`)

// CheckOwned refuses a folder that emucal did not make, if anything in it has a name that emucal would write to.
func CheckOwned(dir string) error {
	entries, _ := os.ReadDir(dir) // a folder that is not there is free
	var taken []string
	for _, entry := range entries {
		if ours.MatchString(entry.Name()) {
			taken = append(taken, entry.Name())
		}
	}
	holder, _ := os.ReadFile(filepath.Join(dir, ".lock"))
	exists := func(name string) bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }
	_, err := store.Open(dir)
	if taken == nil || err == nil || bytes.HasPrefix(holder, []byte("process ")) || slices.Equal(taken, []string{".lock"}) ||
		exists(WorkflowFile.Name) || exists("runs/runs.journal") {
		return nil
	}
	return fault.At(dir, 0, "emucal did not make this folder, and could overwrite %s in it", fault.List(taken)).
		WithFix("Choose another folder with --out, or move that one away.")
}
