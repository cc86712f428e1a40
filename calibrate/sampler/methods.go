package sampler

// A method is one line of the table.
type method struct {
	name string
	// limit is the most parameters that it can handle, for the reason why; 0 for any.
	limit int
	why   string
}

var methods = []method{
	{name: "auto"}, {name: "nuts"}, {name: "hmc"}, {name: "metropolis"}, {name: "ensemble"}, {name: "tempering"}, {name: "slice"}, {name: "smc"},
	{name: "nested"}, {name: "grid"}, {name: "importance"}, {name: "rejection"}, {name: "laplace"}, {name: "variational"}, {name: "abc"},
}

// Methods returns the names of the methods, the default first.
func Methods() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}
