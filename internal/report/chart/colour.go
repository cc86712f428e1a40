package chart

import "image/color"

// The hues are those of Okabe and Ito, which stay apart under every common form
// of colour blindness.
var (
	Blue      = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Vermilion = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	Green     = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	Orange    = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	Purple    = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	Sky       = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}

	Ink  = color.NRGBA{0x1c, 0x1f, 0x24, 0xff}
	Grey = color.NRGBA{0x80, 0x85, 0x8c, 0xff}
	Mist = color.NRGBA{0xe4, 0xe6, 0xe9, 0xff}
)

// Series returns the colour of the i-th of several things that are compared.
func Series(i int) color.NRGBA {
	all := [...]color.NRGBA{Blue, Vermilion, Green, Purple, Orange, Sky, Ink}
	return all[i%len(all)]
}

// Tint mixes a colour with white: strength 0 is white and 1 the colour itself.
func Tint(c color.NRGBA, strength float64) color.NRGBA {
	mix := func(v uint8) uint8 { return uint8(255 - strength*float64(255-v)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), c.A}
}

// Veil makes a colour translucent.
func Veil(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// Shade maps 0 to white and 1 to a dark blue, getting steadily darker between.
func Shade(strength float64) color.NRGBA {
	const bluest = 0.7
	if strength <= bluest {
		return Tint(Blue, strength/bluest)
	}
	dim := func(v uint8) uint8 { return uint8(float64(v) * (1 - 2*(strength-bluest))) }
	return color.NRGBA{dim(Blue.R), dim(Blue.G), dim(Blue.B), Blue.A}
}
