package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/rng"
)

// Plan sets planned measurements beside the posterior. Its tables have a row for each draw.
type Plan struct {
	// Names belong to the columns of Quantities, of which the first Parameters are the sampled ones.
	Names      []string
	Quantities *mat.Dense
	Parameters int
	// True holds the true value of each planned row, and Sigma the error with which it would be measured.
	True  *mat.Dense
	Sigma []float64
	// EmulatorError holds the emulators' errors at the data and at the planned rows. It is nil without an emulator.
	EmulatorError *mat.Dense
	// Options are the sets of planned rows to rank.
	Options []Option
}

// Option is a set of planned rows that could be measured by itself.
type Option struct {
	Name string `json:"measurement"`
	Rows []int  `json:"rows"`
}

// Options makes one of the rows that have each label, in order of first appearance.
func Options(labels []string) []Option {
	names, rows := lists.Partition(labels)
	return lists.Generate(len(names), func(i int) Option { return Option{names[i], rows[i]} })
}

// Expected holds standard deviations after some measurements, averaged over what they might find.
type Expected struct {
	ExpectedSD float64 `json:"expected_sd"`
	// ExactEmulator is that if the emulator's error vanished too, at these rows and at the present data.
	ExactEmulator float64 `json:"expected_sd_exact_emulator"`
}

// Forecast says how far planned measurements would narrow one quantity.
type Forecast struct {
	Parameter string  `json:"parameter"`
	SD        float64 `json:"sd"`
	// Expected is for all the planned rows together.
	Expected
	// EmulatorAlone is the expected sd with an exact emulator and no new measurement.
	EmulatorAlone float64 `json:"sd_exact_emulator"`
	// Ranking has each option by itself, starting with the one that narrows this quantity most.
	Ranking []Ranked `json:"ranking"`
}

// Ranked is what one option would do for one quantity.
type Ranked struct {
	Option
	Expected
}

// fewestDraws is the number of distinct draws at which an expected sd is uncertain by about 10%.
const fewestDraws = 100

// Forecast returns E[sd(q | y)] for each quantity q, where y are the planned measurements.
//
// Each draw gets a simulated y, which makes (q, y) a sample of their joint distribution,
// and Var(q | y) is the residual variance of a regression of q on y (Strong et al. 2015, Medical
// Decision Making 35, 570). Unlike a reweighting of the draws, that holds however precise y is.
// An exact emulator is a measurement of its error, and so one more set of regressors.
// The figures of a quantity that is not a number at every draw are NaN.
func (p Plan) Forecast(ctx context.Context, seed uint64) ([]Forecast, error) {
	s, err := p.simulate(seed)
	if err != nil {
		return nil, err
	}
	sets := append([][]int{nil, lists.Indices(len(p.Sigma))}, lists.Map(p.Options, func(o Option) []int { return o.Rows })...)
	plain, exact := make([][]float64, len(sets)), make([][]float64, len(sets))
	err = parallel.Try(ctx, len(sets), func(i int) error {
		plain[i], exact[i] = s.remaining(sets[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	forecasts := make([]Forecast, len(p.Names))
	for j, name := range p.Names {
		sd := stat.StdDev(mat.Col(nil, j, p.Quantities), nil)
		// On average no knowledge widens a distribution, so only sampling noise is cut here.
		expected := func(set int) Expected {
			return Expected{sd * min(1, plain[set][j]), sd * min(1, plain[set][j], exact[set][j], exact[0][j])}
		}
		f := Forecast{Parameter: name, SD: sd, Expected: expected(1), EmulatorAlone: expected(0).ExactEmulator, Ranking: []Ranked{}}
		for i, option := range p.Options {
			f.Ranking = append(f.Ranking, Ranked{option, expected(2 + i)})
		}
		slices.SortStableFunc(f.Ranking, func(a, b Ranked) int { return cmp.Compare(a.ExpectedSD, b.ExpectedSD) })
		forecasts[j] = f
	}
	return forecasts, nil
}

// simulation holds the distinct draws, column by column.
type simulation struct {
	weights    []float64 // how often each was drawn
	quantities [][]float64
	// signal and measured are the planned rows without and with their noise, in units of their errors.
	signal, measured [][]float64
	// errors spans the emulators' errors, or is nil.
	errors     *span
	parameters int
}

// simulate keeps each draw once, since a regression would predict a copy from its twin.
// It leaves out those at which a planned row is not a number.
func (p Plan) simulate(seed uint64) (*simulation, error) {
	s, place := &simulation{parameters: p.Parameters}, map[string]int{}
	var kept []int
	for i := range linalg.Rows(p.Quantities) {
		if slices.ContainsFunc(p.True.RawRowView(i), numeric.NotFinite) {
			continue
		}
		point := fmt.Sprintf("%b", p.Quantities.RawRowView(i)[:p.Parameters])
		if _, seen := place[point]; !seen {
			place[point], kept, s.weights = len(kept), append(kept, i), append(s.weights, 0)
		}
		s.weights[place[point]]++
	}
	if len(kept) < fewestDraws {
		return nil, errors.New("the posterior has too few distinct draws for a forecast\n  Raise `sampler.ess`, and run again")
	}
	columns := func(m *mat.Dense) [][]float64 {
		return lists.Generate(m.RawMatrix().Cols, func(j int) []float64 { return centred(lists.Pick(mat.Col(nil, j, m), kept)) })
	}
	s.quantities, s.signal = columns(p.Quantities), columns(p.True)
	for j, column := range s.signal {
		floats.Scale(1/p.Sigma[j], column)
		random := rng.New(seed, "planned", j)
		s.measured = append(s.measured, centred(lists.Map(column, func(y float64) float64 { return y + random.NormFloat64() })))
	}
	if p.EmulatorError != nil {
		s.errors = newSpan(len(kept)).with(sketched(lists.Map(columns(p.EmulatorError), normalised)))
	}
	return s, nil
}

// remaining returns the share of each quantity's sd that is left once the rows
// are measured: with the emulators as they are, and with exact ones.
func (s *simulation) remaining(rows []int) (plain, exact []float64) {
	measured := lists.Pick(s.measured, rows)
	local := newLocalFit(leadingDirections(lists.Pick(s.signal, rows), measured, s.parameters), len(s.weights))
	measured = sketched(measured)
	shares := func(linear *span) []float64 {
		return lists.Map(s.quantities, func(q []float64) float64 {
			sd := math.Sqrt(stat.PopVariance(q, s.weights))
			if sd == 0 {
				return 1
			}
			return residualSD(q, s.weights, linear, local) / sd
		})
	}
	plain = shares(newSpan(len(s.weights)).with(measured))
	if s.errors == nil {
		return plain, plain
	}
	return plain, shares(s.errors.with(measured))
}
