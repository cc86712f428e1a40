package sampler

import "slices"

// A method is one line of the table.
type method struct {
	name  string
	start func() algorithm
	// limit is the most parameters that it can handle, for the reason why; 0 for any.
	limit int
	why   string
}

var methods = []method{
	{name: "auto", start: chains(autoRecipe)},
	{name: "hmc", start: chains(hmcRecipe)},
	{name: "smc", start: chains(smcRecipe)},
}

// Methods returns the names of the methods, the default first.
func Methods() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}

func lookup(name string) method { return methods[slices.Index(Methods(), name)] }
