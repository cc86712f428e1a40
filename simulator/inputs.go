package simulator

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/emucal/emucal/internal/fault"
)

// maxFileBytes bounds a template, and a file of results.
const maxFileBytes = 256 << 20

// inputs are the files that each run's folder starts with.
type inputs struct {
	copies    []string
	templates []templateFile
}

type templateFile struct {
	name string
	mode os.FileMode
	text template
}

func readInputs(config Config, setup Setup) (inputs, error) {
	var in inputs
	for i, path := range config.Copy {
		in.copies = append(in.copies, resolve(setup.Dir, path))
		if _, err := os.Stat(in.copies[i]); err != nil {
			return in, fault.Setting(fmt.Sprintf("simulator.copy[%d]", i), "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(config.Templates)) {
		text, mode, err := readBounded(resolve(setup.Dir, config.Templates[name]))
		if err != nil {
			return in, fault.Setting("simulator.templates."+name, "%s: %v", config.Templates[name], err).
				WithFix("Write each as `name the program reads: template file`.")
		}
		in.templates = append(in.templates, templateFile{name, mode, parseTemplate(string(text), setup)})
	}
	return in, nil
}

// readBounded reads a plain file. Its errors leave out the path, which for a
// run's results differs from one attempt to the next.
func readBounded(path string) (text []byte, mode os.FileMode, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("not a plain file")
	case info.Size() > maxFileBytes:
		err = fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	default:
		text, err = os.ReadFile(path)
		mode = info.Mode().Perm()
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return text, mode, err
}

func (in inputs) write(dir string, point []float64, seed uint64) error {
	for _, source := range in.copies {
		err := walk(source, func(path, relative string, info fs.FileInfo) error {
			target := filepath.Join(dir, filepath.Base(source), relative)
			if info.IsDir() {
				return os.MkdirAll(target, 0o777)
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			return writeInput(target, file, info.Mode().Perm())
		})
		if err != nil {
			return err
		}
	}
	for _, t := range in.templates {
		target := filepath.Join(dir, t.name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := writeInput(target, strings.NewReader(t.text.fill(point, seed)), t.mode); err != nil {
			return err
		}
	}
	return nil
}

func writeInput(path string, contents io.Reader, mode os.FileMode) error {
	if mode&0o111 != 0 {
		// A process forked now would hold the file open, and make it "busy" to run.
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close())
}

// walk visits root and what is under it, in order, following links; the system
// ends a loop of links with an error. It leaves out what tools leave behind.
func walk(root string, visit func(path, relative string, info fs.FileInfo) error) error {
	var descend func(relative string) error
	descend = func(relative string) error {
		path := filepath.Join(root, relative)
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			return err
		}
		if err := visit(path, relative, info); err != nil || !info.IsDir() {
			return err
		}
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if err == nil && !slices.Contains([]string{".git", "__pycache__", ".DS_Store"}, entry.Name()) {
				err = descend(filepath.Join(relative, entry.Name()))
			}
		}
		return err
	}
	return descend(".")
}
