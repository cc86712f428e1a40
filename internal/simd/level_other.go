//go:build !amd64

package simd

var vectorLevels []*level
