package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
)

// write saves text under a name in dir, and returns its path.
func write(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func file(t testing.TB, text string) string {
	t.Helper()
	return write(t, t.TempDir(), "t.csv", text)
}

// checked reads measurements as a calibration does.
func checked(paths ...string) (*table.Measurements, error) {
	m, err := table.ReadMeasurements(paths...)
	if err != nil {
		return nil, err
	}
	return m, m.CheckErrors()
}

// covarianceOf reads a matrix for observables that have no errors of their own.
func covarianceOf(t testing.TB, paths, observables []string) (*mat.SymDense, error) {
	t.Helper()
	m := must(table.ReadMeasurements(file(t, "observable,value\n"+strings.Join(observables, ",1\n")+",1\n")))
	covariance, _, err := m.ReadCovariance(paths)
	return covariance, err
}

// errorsOf shows the statistical and the systematic errors.
func errorsOf(m *table.Measurements) string { return fmt.Sprintf("%.4g %v", m.Stat, sources(m)) }

// refused checks for a mistake in the input whose message has all the parts.
func refused(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !fault.IsInput(err) {
		t.Errorf("got %v, want a fault that mentions %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the message does not mention %q: %v", part, err)
		}
	}
}

// must stops a test at an error that it does not expect.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

// numbers shows a matrix row by row, so that NaN compares equal to itself.
func numbers(m mat.Matrix) string { return fmt.Sprint(mat.DenseCopyOf(m).RawMatrix().Data) }

// describe shows everything about measurements but where they were found.
func describe(m *table.Measurements) string {
	return fmt.Sprintf("%v %v y=%.6g x=%.6g stat=%.6g %.6g", m.Observables, m.Groups, m.Values, m.X, m.Stat, sources(m))
}

func sources(m *table.Measurements) []named {
	var list []named
	for _, s := range m.Systematics {
		list = append(list, named(s))
	}
	return list
}

type named table.Source

func (s named) Format(f fmt.State, _ rune) { _, _ = fmt.Fprintf(f, "%s=%.6g", s.Name, s.Errors) }
