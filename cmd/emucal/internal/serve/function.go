package serve

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// call chooses a function of points.
type call struct {
	// Name is predict, log_likelihood or log_posterior.
	Name       string `json:"name"`
	System     string `json:"system"`
	Covariance bool   `json:"cov"`
	Gradient   bool   `json:"grad"`
	// Columns are the names that the client has for its points' columns. Without them, it has Width columns.
	Columns []string `json:"columns"`
	Width   int      `json:"width"`
}

// has reports whether the client's points hold these parameters. A negative width takes any.
func (c call) has(names []string) bool {
	if c.Columns == nil {
		return c.Width == len(names) || c.Width < 0
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(c.Columns, name) })
}

// signature says what a function takes and gives.
type signature struct {
	// Inputs name the columns of the points, and Outputs those of a prediction.
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
	// Shapes has the shape of each result at one point.
	Shapes [][]int `json:"shapes"`
}

type function struct {
	signature
	// check, if not nil, sees all the points first.
	check func(points *mat.Dense) error
	// evaluate returns each result at all of the points. It is called concurrently.
	evaluate func(points *mat.Dense) ([][]float64, error)
}

func (s *session) function(ctx context.Context, c call) (*function, error) {
	if c.Name == "predict" {
		return s.prediction(c)
	}
	if err := s.openPosterior(ctx); err != nil {
		return nil, err
	}
	f := &function{signature: signature{Inputs: s.posterior.Names(), Shapes: [][]int{{}}}}
	if !c.has(f.Inputs) {
		return nil, mismatch(c, f.Inputs)
	}
	if c.Gradient {
		f.Shapes = append(f.Shapes, []int{len(f.Inputs)})
	}
	f.evaluate = func(points *mat.Dense) ([][]float64, error) {
		n, d := points.Dims()
		values := [][]float64{make([]float64, n)}
		var grad *mat.Dense
		if c.Gradient {
			grad = mat.NewDense(n, d, nil)
			values = append(values, grad.RawMatrix().Data)
		}
		return values, s.posterior.LogDensity(values[0], grad, points, c.Name == "log_posterior")
	}
	return f, nil
}

// A block of points is one core's task and one message. It has whole strides of the emulator,
// and is small enough for its results to stay in the cache.
const stride, mostStrides, blockNumbers = 16, 16, 1 << 17

func (f *function) blockRows(points int) int {
	numbers := 0
	for _, shape := range f.Shapes {
		size := 1
		for _, length := range shape {
			size *= length
		}
		numbers += size
	}
	strides := (points-1)/stride/runtime.GOMAXPROCS(0) + 1
	return stride * max(1, min(strides, mostStrides, blockNumbers/numbers/stride))
}

type block struct {
	values [][]float64
	err    error
}

// stream sends the results block by block, while all the cores work on the next ones.
func (f *function) stream(ctx context.Context, client *Client, numbers []float64) error {
	d := len(f.Inputs)
	if len(numbers)%d != 0 {
		return fmt.Errorf("%d numbers are no points of %d values", len(numbers), d)
	}
	n := len(numbers) / d
	points, size := mat.NewDense(n, d, numbers), f.blockRows(n)
	if f.check != nil {
		if err := f.check(points); err != nil {
			return err
		}
	}
	compute := func(from int) (b block) {
		b.values, b.err = f.evaluate(linalg.View(points, from, min(n, from+size), 0, d))
		return b
	}
	send := func(b block) error {
		if b.err == nil {
			client.send(nil, lists.Map(b.values, bytesOf)...)
		}
		return b.err
	}
	if n <= size {
		return send(compute(0))
	}
	var queue []chan block
	defer func() {
		for _, pending := range queue {
			<-pending
		}
	}()
	for from := 0; from < n || len(queue) > 0; {
		for ; from < n && len(queue) < 2*runtime.GOMAXPROCS(0); from += size {
			pending := make(chan block, 1)
			queue = append(queue, pending)
			go func(from int) { pending <- compute(from) }(from)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		first := queue[0]
		queue = queue[1:]
		if err := send(<-first); err != nil {
			return err
		}
	}
	return nil
}

func mismatch(c call, wanted []string) error {
	fix := fmt.Sprintf("Give a value for each of %s, in that order or by name.", strings.Join(wanted, ", "))
	if c.Columns == nil {
		return fault.At("points", 0, "%s takes points of %d values, not %d", c.Name, len(wanted), c.Width).WithFix("%s", fix)
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return slices.Contains(c.Columns, name) })
	return fault.At("points", 0, "there is no column for %s", fault.List(missing)).WithFix("%s", fix)
}
