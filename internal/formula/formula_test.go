package formula_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/formula"
)

var (
	names = []string{"a", "b", "e", "A/(A+C)", "mean", "η"}
	point = []float64{0.3, 2, 5, 7, 11, 13}
)

func compile(t testing.TB, text string) *formula.Formula {
	t.Helper()
	f, err := formula.Compile(text, names)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return f
}

func Example() {
	f, _ := formula.Compile("T < Tc ? 0.1 : 0.1 + slope * (T - Tc)", []string{"T", "Tc", "slope"})
	fmt.Printf("%.2f\n", f.Eval([]float64{0.25, 0.15, 2}))
	// Output: 0.30
}

func TestValues(t *testing.T) {
	for text, want := range map[string]float64{
		"1/2": 0.5, "-b**2": -4, "b**-1": 0.5, "2**3**2": 512, "b^3": 8, "1e-3*b": 0.002, ".5 + 1.": 1.5, "010": 10,
		"e": 5, "cos(pi)": -1, "`A/(A+C)` - b": 5, "mean + η": 24, "max(a, b, e)": 5, "min(a, -b)": -2,
		"a < b": 1, "a < b < 1": 0, "a > b or not (b > e)": 1, "a < 1 ? b : e": 2, "8 - b - 1": 5, "8 / b / 2": 2,
		"3000000000 * 4000000000": 1.2e19, "log(-1) ? 1 : 2": 2,
	} {
		if got := compile(t, text).Eval(point); math.Abs(got-want) > 1e-14*math.Abs(want) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestAnyWordMayNameAVariable(t *testing.T) {
	for name := range strings.FieldsSeq("in not and or let if else nil true matches contains lambda gamma e pi min len all count env") {
		text := strings.ReplaceAll("X * min(X, 1e1) - -X + sin(0) * `X`", "X", name)
		f, err := formula.Compile(text, []string{name})
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := f.Eval([]float64{3}); got != 12 {
			t.Errorf("%s = %v, want 12", text, got)
		}
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	texts := []string{"a*b/e - -a + +b", "(a - b)**2", "b**a", "a < b ? a*e : b", "atan2(a, b)", "pow(a, b)", "min(a, b) * max(a, b)"}
	for _, name := range formula.Functions() {
		if _, err := formula.Compile(name+"(a)", names); err == nil {
			texts = append(texts, name+"(a*b)")
		}
	}
	got := make([]float64, len(point))
	for _, text := range texts {
		f := compile(t, text)
		f.Gradient(got, point)
		if want := fd.Gradient(nil, f.Eval, point, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(got, want, 1e-7) {
			t.Errorf("gradient of %s = %v, want %v", text, got, want)
		}
	}
	compile(t, "max(1, sqrt(a - 0.3))").Gradient(got, point)
	if got[0] != 0 {
		t.Errorf("the branch not taken gave the slope %v", got[0])
	}
}

func TestUsesAndConditions(t *testing.T) {
	f := compile(t, "e * a < a + pi")
	if !slices.Equal(f.Uses(), []int{0, 2}) || !f.IsCondition() || compile(t, "a - b").IsCondition() {
		t.Errorf("uses %v, condition %v", f.Uses(), f.IsCondition())
	}
}

func TestNoAllocation(t *testing.T) {
	f, dst := compile(t, "a < b ? exp(-a) * b**2 : 0"), make([]float64, len(point))
	if n := testing.AllocsPerRun(10, func() { f.Gradient(dst, point) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "empty", "a +": "character", "meen": `"mean"`, "ln(a)": "log", "exp(a, b)": "one argument", "pow(a, b, e)": "two arguments",
		"a // 2": "divide with /", "a % 2": "no operator", "a[0]": "backticks", "a ?: b": "three parts", "len(a)": "unknown function",
		strings.Repeat("a+", formula.MaxLength):      "limit",
		strings.Repeat("- ", formula.MaxDepth) + "a": "nests",
	} {
		if _, err := formula.Compile(text, names); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want a mention of %q", text, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("a < b < e ? max(a, -b)**2 : `A/(A+C)`")
	f.Fuzz(func(t *testing.T, text string) {
		compiled, err := formula.Compile(text, names)
		if err != nil {
			return
		}
		value, again := compiled.Eval(point), compiled.Gradient(make([]float64, len(point)), point)
		if math.Float64bits(value) != math.Float64bits(again) {
			t.Errorf("Eval gives %v and Gradient %v", value, again)
		}
	})
}

func BenchmarkEval(b *testing.B) {
	f := compile(b, "a * exp(-b * e) + mean / 2")
	for b.Loop() {
		f.Eval(point)
	}
}

// A curve's point at x = 0 puts an exact zero under a root or a power.
func TestGradientAtAnExactZero(t *testing.T) {
	for text, want := range map[string][2]float64{
		"sqrt(0*a) + b":                   {0, 1},
		"a*(0/a)**b/(1 + (0/a)**b) + 2*a": {2, 0},
		"sqrt(0*a + 0*b*b)*a":             {0, 0},
		"a/(1 + (a/0)**b)":                {0, 0},
		"exp(b*log(0/a)) + a*b":           {0.5, 3},
		"acos(1 - 0*a) + sqrt(sin(0*b))":  {0, 0},
	} {
		f, err := formula.Compile(text, []string{"a", "b"})
		if err != nil {
			t.Fatal(err)
		}
		var got [2]float64
		if f.Gradient(got[:], []float64{3, 0.5}); got != want {
			t.Errorf("%s has the gradient %v, want %v", text, got, want)
		}
	}
}

func TestRowsMatchSinglePoints(t *testing.T) {
	f, random := compile(t, "a < b ? sqrt(a - 0.2) * b**2 : max(a, 2 * 0.3, b) / (1 + a**b)"), rand.New(rand.NewPCG(1, 2))
	const n = 37
	points, gradients, values := mat.NewDense(n, len(point), nil), mat.NewDense(n, len(point), nil), make([]float64, n)
	points.Apply(func(int, int, float64) float64 { return random.Float64() }, points)
	f.EvalRows(values, gradients, points)
	for i, value := range values {
		gradient := make([]float64, len(point))
		if want := f.Gradient(gradient, points.RawRowView(i)); !floats.Same(append(gradient, want), append(mat.Row(nil, i, gradients), value)) {
			t.Errorf("row %d: got %g and %v, want %g and %v", i, value, gradients.RawRowView(i), want, gradient)
		}
	}
}
