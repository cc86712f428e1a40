package table

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
)

// maxCovariance is the most observables in a covariance: 1.6 GB of numbers.
const maxCovariance = 14_000

// symmetryTolerance is how far two mirrored correlations may differ: enough for
// the rounding of a matrix printed with six digits, and no more.
const symmetryTolerance = 2e-5

// block is a rectangle of a covariance, named by observable on both sides.
type block struct {
	*Matrix
	rows  []string
	title string // of a HEPData variable
}

// ReadCovariance returns the covariance of the observables, in their order, from
// a table or from blocks in several files. Pairs that no block gives are
// uncorrelated. The matrix is symmetric, but not known to be positive definite.
// A correlation matrix is applied to the errors of m.
//
// The uses returned replace m.Columns: they also say what became of its errors.
func (m *Measurements) ReadCovariance(paths []string) (*mat.SymDense, []ColumnUse, error) {
	observables := m.Observables
	if len(paths) == 0 || len(observables) == 0 || len(observables) > maxCovariance {
		return nil, nil, fault.Setting("data.covariance", "a covariance needs a file, and 1 to %d observables, not %d", maxCovariance, len(observables))
	}
	blocks, err := readBlocks(paths, observables)
	if err != nil {
		return nil, nil, err
	}
	n := len(observables)
	given := unknownMatrix(n, n)
	origins := make([]origin, n)
	for _, b := range blocks {
		if err := b.place(given, origins, observables); err != nil {
			return nil, nil, err
		}
	}
	for i, name := range observables {
		if variance := given.At(i, i); math.IsNaN(variance) {
			return nil, nil, fault.At(paths[0], 0, "the covariance has no row and column for %s", quote(name))
		} else if variance <= 0 {
			return nil, nil, fault.At(origins[i].file, origins[i].line, "the variance of %s is %v, so the covariance is not positive definite", quote(name), variance)
		}
	}
	matrix, err := symmetric(given, origins, observables)
	if err != nil {
		return nil, nil, err
	}
	uses, err := m.interpret(matrix, origins)
	return matrix, uses, err
}

// origin is where an observable's variance was found.
type origin struct {
	file, title string
	line        int
}

func readBlocks(paths, observables []string) ([]block, error) {
	var (
		blocks []block
		native []*jetscapeTable
	)
	for _, path := range paths {
		d, err := load(path)
		if err != nil {
			return nil, err
		}
		if j := d.jetscape(); j.kind == jetscapeCovariance {
			native = append(native, j)
			continue
		}
		read := d.labelledBlock
		if d.isHEPData() {
			read = d.hepdataBlock
		}
		b, err := read(observables)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, b)
	}
	more, err := readCovarianceBlocks(native)
	return append(blocks, more...), err
}

// labelledBlock reads a table whose header names the observables. Its rows are
// named by a column of text, or else are in the order of the columns.
func (d document) labelledBlock(observables []string) (block, error) {
	s, err := d.open(observables)
	if err != nil {
		return block{}, err
	}
	inHeader, first := indexNames(s.header), s.rows.first()
	names, _ := partition(observables, s.header)
	labels := slices.IndexFunc(first, func(cell string) bool { return !isValue(cell) && inHeader.find(cell) != absent })
	if labels == absent {
		labels = slices.IndexFunc(s.header, func(name string) bool { return fold(name) == "observable" })
	}
	var b block
	b.Matrix, err = s.matrix(names, func(visit func(row) error) error {
		return s.eachFilled(func(r row) error {
			b.rows = append(b.rows, r.cell(labels))
			return visit(r)
		})
	}, s.finite)
	if err == nil && labels == absent {
		if b.rows = s.numericColumns(); len(b.rows) != len(b.Lines) {
			err = fault.At(s.file, s.line, "the covariance has %d columns but %d rows", len(b.rows), len(b.Lines)).
				WithFix("Name each row in a column `observable`.")
		}
	}
	return b, err
}

// place copies the part of the block that concerns the observables.
func (b block) place(given *mat.Dense, origins []origin, observables []string) error {
	inRows, inColumns := indexNames(b.rows), indexNames(b.Names)
	columns := make([]int, len(observables))
	for j, name := range observables {
		columns[j] = inColumns.find(name)
	}
	for i, name := range observables {
		row := inRows.find(name)
		if row == repeated || columns[i] == repeated {
			return fault.At(b.File, 0, "observable %s is named twice", quote(name))
		} else if row == absent {
			continue
		}
		if columns[i] != absent && !math.IsNaN(b.Values.At(row, columns[i])) {
			origins[i] = origin{b.File, b.title, b.Lines[row]}
		}
		from, to := b.Values.RawRowView(row), given.RawRowView(i)
		for j, column := range columns {
			if column < 0 {
				continue
			}
			if !math.IsNaN(to[j]) {
				return fault.At(b.File, b.Lines[row], "another file already gives the covariance of %s and %s", quote(name), quote(observables[j]))
			}
			to[j] = from[column]
		}
	}
	return nil
}

// symmetric fills the upper triangle from whichever side was given.
func symmetric(given *mat.Dense, origins []origin, observables []string) (*mat.SymDense, error) {
	for i := range observables {
		for j := i + 1; j < len(observables); j++ {
			upper, lower := given.At(i, j), given.At(j, i)
			switch {
			case math.IsNaN(upper) && math.IsNaN(lower):
				upper = 0
			case math.IsNaN(upper):
				upper = lower
			case math.IsNaN(lower):
			case math.Abs(upper-lower) > symmetryTolerance*math.Sqrt(given.At(i, i))*math.Sqrt(given.At(j, j)):
				return nil, fault.At(origins[i].file, origins[i].line, "the covariance is not symmetric: row %s has %v in column %s, but row %s (line %d) has %v",
					quote(observables[i]), upper, quote(observables[j]), quote(observables[j]), origins[j].line, lower)
			default:
				upper = (upper + lower) / 2
			}
			given.Set(i, j, upper)
			given.Set(j, i, upper)
		}
	}
	return mat.NewSymDense(len(observables), given.RawMatrix().Data), nil
}
