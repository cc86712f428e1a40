package simd

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// vectorLevels lists the assembly kernels, best first.
var vectorLevels = []*level{
	{
		name:      "avx512",
		supported: hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ,
		double: kernels[float64]{
			[...]func(c, a []float64, rowStride, colStride int, b []float64){
				productSetAVX512F64, productAddAVX512F64, productSubtractAVX512F64,
			},
			multiplyAVX512F64, scaleRowsAVX512F64, addScaledColumnsAVX512F64,
			expAVX512F64, tanhAVX512F64, maternAVX512F64, cubicAVX512F64, cubicSlopesAVX512F64,
			substituteForwardAVX512F64, substituteBackwardAVX512F64,
		},
		single: kernels[float32]{
			[...]func(c, a []float32, rowStride, colStride int, b []float32){
				productSetAVX512F32, productAddAVX512F32, productSubtractAVX512F32,
			},
			multiplyAVX512F32, scaleRowsAVX512F32, addScaledColumnsAVX512F32,
			expAVX512F32, tanhAVX512F32, maternAVX512F32, cubicAVX512F32, cubicSlopesAVX512F32,
			substituteForwardAVX512F32, substituteBackwardAVX512F32,
		},
	},
	{
		name:      "avx2",
		supported: hasAVX2,
		double: kernels[float64]{
			[...]func(c, a []float64, rowStride, colStride int, b []float64){
				productSetAVX2F64, productAddAVX2F64, productSubtractAVX2F64,
			},
			multiplyAVX2F64, scaleRowsAVX2F64, addScaledColumnsAVX2F64,
			expAVX2F64, tanhAVX2F64, maternAVX2F64, cubicAVX2F64, cubicSlopesAVX2F64,
			substituteForwardAVX2F64, substituteBackwardAVX2F64,
		},
		single: kernels[float32]{
			[...]func(c, a []float32, rowStride, colStride int, b []float32){
				productSetAVX2F32, productAddAVX2F32, productSubtractAVX2F32,
			},
			multiplyAVX2F32, scaleRowsAVX2F32, addScaledColumnsAVX2F32,
			expAVX2F32, tanhAVX2F32, maternAVX2F32, cubicAVX2F32, cubicSlopesAVX2F32,
			substituteForwardAVX2F32, substituteBackwardAVX2F32,
		},
	},
}
