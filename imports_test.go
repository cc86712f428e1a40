package emucal_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/emucal/emucal/"

// layers is the order of docs/architecture.md. A package imports only from its
// own layer and from later ones. It belongs to the longest entry that holds it.
var layers = []string{
	"cmd", "bench", "workflows", "pipeline/analysis", "pipeline/export", "pipeline", "pipeline/internal", "internal/report",
	"pipeline/results", "pipeline/workflow", "calibrate", "emulator",
	"simulator", "plugins", "calibrate/sampler", "design", "pca", "gp", "internal",
}

func layerOf(t *testing.T, folder string) int {
	for dir := folder; dir != "."; dir = filepath.Dir(dir) {
		if i := slices.Index(layers, dir); i >= 0 {
			return i
		}
	}
	t.Fatalf("%s has no place in the order of imports", folder)
	return 0
}

// eachPackage visits every package below the module's root.
func eachPackage(t *testing.T, visit func(folder string, p *build.Package)) {
	err := filepath.WalkDir(".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || folder == "." {
			return err
		}
		if entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		if sources, _ := filepath.Glob(filepath.Join(folder, "*.go")); sources == nil {
			return nil
		}
		p, err := build.ImportDir(folder, 0)
		if err == nil {
			visit(folder, p)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsPointOneWay(t *testing.T) {
	eachPackage(t, func(folder string, p *build.Package) {
		for _, path := range p.Imports {
			if other, ours := strings.CutPrefix(path, module); ours && layerOf(t, other) < layerOf(t, folder) {
				t.Errorf("%s imports %s, which is above it", folder, other)
			}
		}
	})
}

func TestOnlyTheStoreImportsArrow(t *testing.T) {
	var importers []string
	eachPackage(t, func(folder string, p *build.Package) {
		if slices.ContainsFunc(p.Imports, func(path string) bool { return strings.HasPrefix(path, "github.com/apache/arrow") }) {
			importers = append(importers, folder)
		}
	})
	if !slices.Equal(importers, []string{"internal/store"}) {
		t.Errorf("Arrow is imported by %v", importers)
	}
}
