package simulator

import (
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func openDirect(t *testing.T, config Config, needed ...string) *Direct {
	t.Helper()
	d, err := OpenDirect(t.Context(), config, Setup{Parameters: []string{"a", "b"}, Needed: needed})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestDirectFormulas(t *testing.T) {
	d := openDirect(t, Config{Formula: map[string]string{"unused": "1", "y": "a * b", "z": "a ** 2"}}, "z", "y")
	points, dst, jacobian := mat.NewDense(2, 2, []float64{2, 3, 4, 5}), mat.NewDense(2, 2, nil), mat.NewDense(2, 4, nil)
	d.Jacobian(dst, jacobian, points)
	if got := fmt.Sprint(dst.RawMatrix().Data, jacobian.RawMatrix().Data); got != "[4 6 16 20] [4 0 3 2 8 0 5 4]" {
		t.Errorf("values and derivatives are %s", got)
	}
	const many = 1000
	points, dst, jacobian = mat.NewDense(many, 2, nil), mat.NewDense(many, 2, nil), mat.NewDense(many, 4, nil)
	allocations := testing.AllocsPerRun(10, func() {
		_ = d.Evaluate(t.Context(), dst, points, nil)
		d.Jacobian(dst, jacobian, points)
	})
	if allocations > many/20 {
		t.Errorf("%d points took %v allocations, where a batch needs a few", many, allocations)
	}
}

func TestDirectRejectsThePointsThatFail(t *testing.T) {
	config, _ := conformant["plugin"](t)
	d := openDirect(t, config, "product")
	points, dst := mat.NewDense(2, 2, []float64{refuses, 1, 2, 3}), mat.NewDense(2, 1, nil)
	err := d.Evaluate(t.Context(), dst, points, nil)
	if failed, all := d.Failures(); err != nil || fmt.Sprint(dst.RawMatrix().Data, failed, all) != "[NaN 6] 1 2" {
		t.Errorf("got %v with %d of %d failed, %v", dst, failed, all, err)
	}
	if name, err := d.Noisy(t.Context(), points); name != "" || err != nil {
		t.Errorf("found noise in %q, %v", name, err)
	}
	_, err = openDirect(t, config, "sum").Noisy(t.Context(), mat.NewDense(1, 2, []float64{refuses, 1}))
	if err == nil || !strings.Contains(err.Error(), "no convergence") {
		t.Errorf("a simulator that never works gave %v", err)
	}
}

func TestDirectFindsNoise(t *testing.T) {
	d := openDirect(t, Config{Command: shell(`printf 'y 1\nz {seed}\n' >outputs.txt`)}, "y", "z")
	if name, err := d.Noisy(t.Context(), mat.NewDense(1, 2, nil)); name != "z" || err != nil {
		t.Errorf("got %q, %v", name, err)
	}
}
