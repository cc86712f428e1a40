// Package protocol is the gRPC protocol between emucal and a simulator plugin,
// defined in simulator.proto and carried by hashicorp/go-plugin. Authors of
// plugins use the kits in the parent package instead.
package protocol
