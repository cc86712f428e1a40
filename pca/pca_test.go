package pca

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/testenv"
)

// The reference is R's prcomp(iris[, 1:4], scale. = TRUE).
func TestFishersIris(t *testing.T) {
	const script = "from sklearn.datasets import load_iris; print(load_iris().data.ravel().tolist())"
	text, err := exec.CommandContext(t.Context(), testenv.Python(t, "sklearn"), "-c", script).Output()
	if err != nil {
		t.Fatal(err)
	}
	var values []float64
	if err := json.Unmarshal(text, &values); err != nil {
		t.Fatal(err)
	}
	d, err := Decompose(mat.NewDense(150, 4, values), nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := []float64{1.7084, 0.9560, 0.38309, 0.14393}; !floats.EqualApprox(d.SD, want, 5e-5) {
		t.Errorf("sds %v, want %v", d.SD, want)
	}
	if got := []int{d.Count(0.5), d.Count(0.95), d.Count(0.96), d.Count(1)}; !slices.Equal(got, []int{1, 2, 3, 4}) {
		t.Errorf("counts by explained variance %v", got)
	}
}

func normal(src *rand.Rand, rows, columns int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(int, int, float64) float64 { return src.NormFloat64() }, m)
	return m
}

func TestKeptAndDroppedAddUpToTheCovariance(t *testing.T) {
	src := rand.New(rand.NewPCG(1, 1))
	for _, shape := range [][2]int{{40, 7}, {9, 30}} {
		y := normal(src, shape[0], shape[1])
		y.Apply(func(_, j int, v float64) float64 { return 5 + v*float64(j) }, y) // column 0 is constant
		d, err := Decompose(y, nil)
		if err != nil {
			t.Fatal(err)
		}
		var want, got, dropped mat.SymDense
		stat.CovarianceMatrix(&want, y, nil)
		got.SymOuterK(1, d.Vectors(0, 3).T())
		dropped.SymOuterK(1, d.Dropped(3).T())
		if got.AddSym(&got, &dropped); !mat.EqualApprox(&got, &want, 1e-10) {
			t.Errorf("%v: the covariances do not add up", shape)
		}
		rebuilt := linalg.Mul(d.Scores, d.Vectors(0, len(d.SD)))
		if rebuilt.Apply(func(_, j int, v float64) float64 { return v + d.Centre[j] }, rebuilt); !mat.EqualApprox(rebuilt, y, 1e-10) {
			t.Errorf("%v: the scores do not rebuild the table", shape)
		}
	}
}

func TestLargeTableKeepsSignalAndTotalVariance(t *testing.T) {
	src := rand.New(rand.NewPCG(2, 2))
	const size = exactSize + 1
	signal := linalg.Mul(normal(src, size, 3), normal(src, 3, size))
	y := normal(src, size, size)
	y.Apply(func(i, j int, v float64) float64 { return signal.At(i, j) + 0.1*v }, y)
	d, err := Decompose(y, slices.Repeat([]float64{1}, size))
	if err != nil {
		t.Fatal(err)
	}
	left := floats.Sum(d.Residual) + floats.Dot(d.SD[3:], d.SD[3:])
	if math.Abs(left/size-0.01) > 3e-4 {
		t.Errorf("three components leave a variance of %g, want 0.01", left/size)
	}
}

func TestConstantTableIsRefused(t *testing.T) {
	if _, err := Decompose(mat.NewDense(3, 1, []float64{0.1, 0.1, 0.1}), nil); !errors.Is(err, ErrNoVariation) {
		t.Errorf("got %v", err)
	}
}
