package table

import (
	"cmp"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// Range is one row of a table of parameters.
type Range struct {
	Name, Label  string
	Low, High    float64
	Log, Control bool
	Line         int
}

// ReadRanges reads a table with the columns name, low and high, and optionally
// scale (linear or log), label and control (true or false); or the comments of a JETSCAPE design.
func ReadRanges(path string) ([]Range, error) {
	required := []string{"name", "low", "high"}
	d, err := load(path)
	if err != nil {
		return nil, err
	}
	if j := d.jetscape(); j.kind == jetscapeDesign {
		return j.declaredRanges()
	}
	s, err := d.open(required)
	if err != nil {
		return nil, err
	}
	columns, err := s.columns(required, "scale", "label", "control")
	if err != nil {
		return nil, err
	}
	name, low, high, scale, label := columns[0], columns[1], columns[2], columns[3], columns[4]
	var ranges []Range
	lineOf := map[string]int{}
	err = s.eachFilled(func(r row) error {
		p := Range{Name: r.cell(name), Label: r.cell(label), Line: r.line}
		if first, taken := lineOf[p.Name]; taken && p.Name != "" {
			return fault.At(path, r.line, "parameter %s is already on line %d", quote(p.Name), first)
		}
		var errLow, errHigh error
		p.Low, errLow = s.finite(r, low)
		p.High, errHigh = s.finite(r, high)
		err := cmp.Or(errLow, errHigh, p.setScale(path, r.cell(scale)), p.setControl(path, r.cell(columns[5])))
		ranges, lineOf[p.Name] = append(ranges, p), r.line
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, p := range ranges {
		if err := p.check(path); err != nil {
			return nil, err
		}
	}
	return ranges, nil
}

func (p *Range) setScale(file, scale string) error {
	switch strings.ToLower(scale) {
	case "", "linear", "lin":
	case "log", "logarithmic":
		p.Log = true
	default:
		return fault.At(file, p.Line, "the scale of %s is %s; it must be linear or log", quote(p.Name), quote(scale))
	}
	return nil
}

func (p *Range) setControl(file, control string) error {
	switch strings.ToLower(control) {
	case "", "false", "no", "0":
	case "true", "yes", "1":
		p.Control = true
	default:
		return fault.At(file, p.Line, "whether %s is a control is %s; it must be true or false", quote(p.Name), quote(control))
	}
	return nil
}

func (p *Range) check(file string) error {
	switch {
	case p.Name == "":
		return fault.At(file, p.Line, "this parameter has no name")
	case p.Low >= p.High:
		return fault.At(file, p.Line, "the range of %s is empty: low %v is not below high %v", quote(p.Name), p.Low, p.High)
	case p.Log && p.Low <= 0:
		return fault.At(file, p.Line, "%s has a log scale, so its low end must be above 0", quote(p.Name))
	}
	return nil
}

func (j *jetscapeTable) declaredRanges() ([]Range, error) {
	ranges, err := j.ranges()
	if err == nil && len(ranges) != len(j.headers["parameter"].values) {
		return nil, fault.At(j.file, 0, "this design does not give the range of every parameter").
			WithFix("List the parameters and their ranges in the workflow.")
	}
	return ranges, err
}
