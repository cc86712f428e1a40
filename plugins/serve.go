package plugins

import (
	"cmp"
	"context"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/emucal/emucal/plugins/protocol"
)

// Serve answers emucal's requests with the model until emucal lets it go. A
// program started by hand says that it is a plugin, and exits.
func Serve(model Model) {
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: protocol.Handshake,
		Plugins:         protocol.Plugins(server{model: model}),
		GRPCServer:      plugin.DefaultGRPCServer,
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
	})
}

type server struct {
	protocol.UnimplementedSimulatorServer
	model Model
}

func (s server) Describe(context.Context, *protocol.DescribeRequest) (*protocol.Description, error) {
	return &protocol.Description{Parameters: s.model.Parameters, Observables: s.model.Observables, Curves: s.model.Curves}, nil
}

func (s server) Run(ctx context.Context, request *protocol.RunRequest) (*protocol.RunReply, error) {
	result, err := s.model.Call(ctx, request.GetParameters(), request.GetSeed())
	reply := &protocol.RunReply{Values: result.Values, Errors: result.Errors}
	for _, c := range result.Curves {
		reply.Curves = append(reply.Curves, &protocol.Curve{Name: c.Name, X: c.X, Values: c.Values, Errors: c.Errors})
	}
	if err != nil {
		reply.Failure = cmp.Or(err.Error(), "the model failed")
	}
	return reply, nil
}
