// Package testenv finds what some tests need from outside the repository. A
// test that lacks it is skipped on a developer's machine and fails when CI is
// "true", so that continuous integration never passes by skipping.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips the test, or fails it in continuous integration.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Root returns the folder that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("the test does not run inside the module")
		}
		dir = parent
	}
}

// Shared returns the absolute path of rel, such as "data/jetscape-sims", in the
// folder "shared" beside the repository.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		Missing(t, "reference files are missing: %v", err)
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "%s is not installed: %v", name, err)
	}
	return path
}

// Python returns the path of a python3 that has all the given modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	// Looking a module up takes milliseconds, where importing it can take seconds.
	const listAbsent = "import sys, importlib.util as u; print(*[m for m in sys.argv[1:] if not u.find_spec(m)])"
	python := Program(t, "python3")
	absent, err := exec.CommandContext(t.Context(), python, append([]string{"-c", listAbsent}, modules...)...).Output()
	if err != nil {
		Missing(t, "%s cannot look up %v: %v", python, modules, err)
	}
	if names := strings.TrimSpace(string(absent)); names != "" {
		Missing(t, "%s lacks the modules: %s", python, names)
	}
	return python
}
