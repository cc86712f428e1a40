// Command gen writes the assembly of package simd. Every kernel is described
// once, against the interface [machine], and emitted for each instruction set
// and precision.
//
// It is a module of its own, so that users of emucal never depend on avo.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"
)

// The x86 cores have two FMA units and the large Arm cores four, all with a latency of
// four cycles. AVX2 has 16 registers, which leaves 12 for sums, and NEON has 32.
var (
	levelAVX2   = level{name: "AVX2", vectorBytes: 32, tileRows: 6, tileVectors: 2, inFlight: 8, reach: 3, interleaved: 4}
	levelAVX512 = level{name: "AVX512", vectorBytes: 64, tileRows: 8, tileVectors: 2, inFlight: 8, reach: 3, interleaved: 4}
	levelNEON   = level{name: "NEON", vectorBytes: 16, tileRows: 6, tileVectors: 4, inFlight: 16, reach: 2, interleaved: 8}
)

func main() {
	for name, value := range map[string]string{"out": "../kernels_amd64.s", "stubs": "../kernels_amd64.go", "pkg": "simd"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	kernels(levelAVX2, func(p precision) machine { return &avx{precision: p, newVector: build.YMM} })
	kernels(levelAVX512, func(p precision) machine { return &avx{precision: p, newVector: build.ZMM} })
	build.Generate()

	var file listing
	kernels(levelNEON, func(p precision) machine { return &neon{precision: p, file: &file} })
	if err := file.write("../kernels_arm64"); err != nil {
		log.Fatal(err)
	}
}

func kernels(l level, newMachine func(precision) machine) {
	for _, p := range []precision{8, 4} {
		v := variant{l, p, newMachine(p)}
		v.product("productSet", set)
		v.product("productAdd", add)
		v.product("productSubtract", subtract)
		v.multiply()
		v.scaleRows()
		v.addScaledColumns()
		v.exp()
		v.tanh()
		v.matern()
		v.cubic()
		v.cubicSlopes()
		v.substitute("substituteForward", false)
		v.substitute("substituteBackward", true)
	}
}
