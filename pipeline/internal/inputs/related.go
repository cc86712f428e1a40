package inputs

import (
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
)

// askedOfRelative is [Files.Measured] for a related simulator. It may lack any output, so nothing is
// required of it, and it gives all that it has. But formulas take their x from the data, and
// a server's numbered outputs their names.
func (f *Files) askedOfRelative() ([]string, error) {
	c := f.system.Simulator
	if c == nil || c.Formula == nil && (c.UMBridge == nil || c.UMBridge.Observables != nil) {
		return nil, nil
	}
	measured, err := Of(f.system.Relation.Main).Measured()
	if err != nil || c.Formula == nil || measured == nil {
		return measured, err
	}
	shared := slices.DeleteFunc(slices.Clone(measured), func(name string) bool { return c.Formula[name] == "" && c.Formula[curve.Group(name)] == "" })
	if len(shared) == 0 {
		return nil, f.system.Locate(fault.Setting("simulator.formula", "there is none for any of the observables %s", fault.List(measured)))
	}
	if c.X != nil {
		return nil, nil
	}
	return shared, nil
}

// parametersOf lists the parameters to read from a set's design. A relative's table may lack some.
func (f *Files) parametersOf(set RunTables) []string {
	all := f.system.Space().Names()
	if f.system.Relation == nil || set.Folders != nil {
		return all
	}
	design, err := f.design(set, nil)
	if err != nil {
		return all // which gives the error its place, if it is in a column that matters
	}
	present := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return !slices.ContainsFunc(design.Names, func(column string) bool { return strings.EqualFold(column, name) })
	})
	if len(present) == 0 {
		return all
	}
	return present
}
