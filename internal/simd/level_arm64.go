package simd

import "golang.org/x/sys/cpu"

var vectorLevels = []*level{
	{
		name:      "neon",
		supported: cpu.ARM64.HasASIMD,
		double: kernels[float64]{
			[...]func(c, a []float64, rowStride, colStride int, b []float64){
				productSetNEONF64, productAddNEONF64, productSubtractNEONF64,
			},
			multiplyNEONF64, scaleRowsNEONF64, addScaledColumnsNEONF64,
			expNEONF64, tanhNEONF64, maternNEONF64, cubicNEONF64, cubicSlopesNEONF64,
			substituteForwardNEONF64, substituteBackwardNEONF64,
		},
		single: kernels[float32]{
			[...]func(c, a []float32, rowStride, colStride int, b []float32){
				productSetNEONF32, productAddNEONF32, productSubtractNEONF32,
			},
			multiplyNEONF32, scaleRowsNEONF32, addScaledColumnsNEONF32,
			expNEONF32, tanhNEONF32, maternNEONF32, cubicNEONF32, cubicSlopesNEONF32,
			substituteForwardNEONF32, substituteBackwardNEONF32,
		},
	},
}
