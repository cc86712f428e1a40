package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/emucal/emucal/internal/testenv"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")
	namedFile   = regexp.MustCompile(`\bfile=(\S+)`)
)

// scriptOf turns a page into a shell script: its blocks marked sh, and the
// writing of those marked file=PATH, in order.
func scriptOf(page string) (script string, commands int) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		info, text := block[1], block[2]
		if file := namedFile.FindStringSubmatch(info); file != nil {
			script += fmt.Sprintf("mkdir -p %q\ncat >%q <<'END OF FILE'\n%sEND OF FILE\n", filepath.Dir(file[1]), file[1], text)
		} else if strings.TrimSpace(info) == "sh" {
			script += text
			commands++
		}
	}
	return script, commands
}

// TestDocs runs the commands of each page in an empty folder.
func TestDocs(t *testing.T) {
	root := testenv.Root(t)
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	readme, _ := filepath.Glob(filepath.Join(root, "README.md"))
	for _, path := range append(pages, readme...) {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		script, commands := scriptOf(string(page))
		if commands == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if strings.Contains(script, "python3") {
				testenv.Python(t, importedModules(script)...)
			}
			shell := exec.CommandContext(t.Context(), "bash", "-eux", "-o", "pipefail", "-c", script)
			shell.Dir = t.TempDir()
			if output, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

var scientificImport = regexp.MustCompile(`\b(?:import|from) (numpy|pandas|pyarrow|arviz|getdist)\b`)

func importedModules(script string) []string {
	modules := []string{"sys"}
	for _, match := range scientificImport.FindAllStringSubmatch(script, -1) {
		modules = append(modules, match[1])
	}
	return modules
}
