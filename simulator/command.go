package simulator

import (
	"context"
	"encoding/json"
)

func openCommand(_ context.Context, config Config, setup Setup) (Simulator, error) {
	p, err := newProgram("simulator.command", config.Command, config, setup)
	if err != nil {
		return nil, err
	}
	readers, err := config.Outputs.readers("simulator.outputs")
	if err != nil {
		return nil, err
	}
	for _, r := range readers {
		if r.File != stdout {
			p.results = append(p.results, r.File)
		}
	}
	p.parametersFile = "parameters.json"
	p.parameters = func(point []float64, _ uint64) ([]byte, error) {
		text, err := json.MarshalIndent(setup.named(point), "", "  ")
		return append(text, '\n'), err
	}
	p.read = func(files runFiles) (Output, error) { return readResults(files, readers) }
	return p, nil
}
