package simulator

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// findProgram returns the path of argv[0]: on PATH if it is a bare name, and
// otherwise relative to the workflow.
func findProgram(key string, argv []string, dir string) (string, error) {
	if len(argv) == 0 || argv[0] == "" {
		return "", fault.Setting(key, "names no program").WithFix(`Write it like [python3, "{workflow}/model.py"].`)
	}
	name := argv[0]
	if strings.Contains(name, "/") {
		name = resolve(dir, name)
	}
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
		return path, nil
	case errors.Is(err, fs.ErrPermission):
		return "", fault.Setting(key, "%s is not executable", name).WithFix("Run chmod +x on it, or name its interpreter first.")
	case isFile(resolve(dir, name)):
		return "", fault.Setting(key, "%s is not on PATH", name).WithFix("Write ./%s for the file beside the workflow.", name)
	case strings.Contains(argv[0], " "):
		return "", fault.Setting(key, "there is no program %q", argv[0]).
			WithFix("No shell is involved: give the program and each argument as an item of the list.")
	}
	return "", fault.Setting(key, "there is no program %s", name)
}

// resolve returns the path that a workflow in dir means by path.
func resolve(dir, path string) string {
	if path = strings.ReplaceAll(path, "{workflow}", dir); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
