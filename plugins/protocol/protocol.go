package protocol

//go:generate python3 -m grpc_tools.protoc -I. --go_out=. --go_opt=paths=source_relative --go-grpc_out=. --go-grpc_opt=paths=source_relative --descriptor_set_out=../python/emucal_plugin/simulator.binpb simulator.proto

import (
	"context"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Name is the key of the one service in a [plugin.PluginSet].
const Name = "simulator"

// Handshake holds the protocol's major version, and the environment variable by
// which a plugin knows that emucal started it.
var Handshake = plugin.HandshakeConfig{
	ProtocolVersion:  1,
	MagicCookieKey:   "EMUCAL_PLUGIN",
	MagicCookieValue: "simulator",
}

// Plugins returns the services to serve with server or, when it is nil, to dial.
func Plugins(server SimulatorServer) plugin.PluginSet {
	return plugin.PluginSet{Name: &service{server: server}}
}

type service struct {
	plugin.NetRPCUnsupportedPlugin
	server SimulatorServer
}

func (s *service) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	RegisterSimulatorServer(server, s.server)
	return nil
}

func (*service) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return NewSimulatorClient(conn), nil
}
