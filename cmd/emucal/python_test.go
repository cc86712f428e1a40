package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/emucal/emucal/internal/testenv"
)

// TestPythonPackage runs the tests of python/, with its page of the manual and its notebook, against this program.
func TestPythonPackage(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "pytest", "numpy", "pandas", "pyarrow", "cloudpickle", "grpc", "scipy", "emcee", "arviz",
		"psutil", "matplotlib", "nbclient", "ipykernel")
	root := testenv.Root(t)
	pytest := exec.CommandContext(t.Context(), python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider")
	pytest.Dir = filepath.Join(root, "python")
	pytest.Env = append(pytest.Environ(), "EMUCAL_PROGRAM="+testenv.Program(t, "emucal"),
		"PYTHONPATH="+pytest.Dir+string(filepath.ListSeparator)+filepath.Join(root, "plugins", "python"))
	if output, err := pytest.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
