package protocol_test

import (
	"fmt"

	"github.com/emucal/emucal/plugins/protocol"
)

// A plugin in another language finds this variable in its environment, and serves these methods.
func Example() {
	fmt.Printf("%s=%s\n", protocol.Handshake.MagicCookieKey, protocol.Handshake.MagicCookieValue)
	for _, method := range protocol.Simulator_ServiceDesc.Methods {
		fmt.Printf("/%s/%s\n", protocol.Simulator_ServiceDesc.ServiceName, method.MethodName)
	}
	// Output:
	// EMUCAL_PLUGIN=simulator
	// /emucal.simulator.v1.Simulator/Describe
	// /emucal.simulator.v1.Simulator/Run
}
