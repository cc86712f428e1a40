// Command gen writes the assembly of package simd. Every kernel is described
// once, and emitted for each instruction set and precision.
//
// It is a module of its own, so that users of emucal never depend on avo.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

func main() {
	for name, value := range map[string]string{"out": "../kernels_amd64.s", "stubs": "../kernels_amd64.go", "pkg": "simd"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	for _, v := range []variant{{32, 8}, {32, 4}, {64, 8}, {64, 4}} {
		v.product("productSet", set)
		v.product("productAdd", add)
		v.product("productSubtract", subtract)
		v.multiply()
		v.scaleRows()
		v.exp()
		v.matern()
		v.cubic()
		v.cubicSlopes()
		if v.double() {
			v.substitute("substituteForward", false)
			v.substitute("substituteBackward", true)
		}
	}
	build.Generate()
}
