package chart

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/emucal/emucal/internal/testenv"
)

func TestTicks(t *testing.T) {
	for want, axis := range map[string]Axis{
		"0 0.2 0.4 0.6 0.8 1.0":            {High: 1},
		"−0.5 0 0.5":                       {Low: -0.7, High: 0.7},
		"91.186 91.187 91.188 91.189":      {Low: 91.1855, High: 91.1895},
		"0 10^{-5} 2×10^{-5} 3×10^{-5}":    {High: 3e-5},
		"0.01 0.1 1 10":                    {Low: 0.01, High: 10, Log: true},
		"10^{-12} 10^{-9} 10^{-6} 10^{-3}": {Low: 1e-14, High: 0.5, Log: true},
		"1 2":                              {Low: 0.3, High: 2.7, Whole: true},
		"":                                 {Low: 1, High: 1},
	} {
		var labels []string
		for _, tick := range axis.ticks(6) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(strings.Fields(strings.Join(labels, " ")), " "); got != want {
			t.Errorf("%+v has ticks %q, want %q", axis, got, want)
		}
	}
}

func single(p *Panel) Figure {
	return Grid{Columns: 1, Width: 100, Height: 100, Left: 50, Bottom: 40, Top: 20}.Figure(1, func(int) Drawer { return p })
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, math.NaN(), math.Inf(1), math.Inf(-1), 5e-324}))
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.SliceOfN(number, 3, 3).Draw(t, "x"), rapid.SliceOfN(number, 3, 3).Draw(t, "y")
		log := rapid.Bool().Draw(t, "log")
		svg := single(&Panel{X: Axis{Log: log}.Covering(x), Y: Axis{Low: y[0], High: y[1], Log: log}, Marks: []Mark{
			Between(x, x, y, Mist), Line{X: x, Y: y, Color: Blue, Width: 1}, Dots{X: x, Y: y, Color: Ink, Radius: 1},
		}}).SVG()
		if len(svg) > 20000 || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("922337203685")) {
			t.Fatalf("%.2000s", svg)
		}
	})
}

// The PDF, as Poppler draws it, must look like the PNG: Greek, scripts, discs and translucency.
func TestPDFLooksLikePNG(t *testing.T) {
	figure := single(&Panel{Title: `$\eta/s$ ⟨p_T⟩ ζ^2`, X: Axis{Label: "τ_0", High: 1}, Y: Axis{Label: "Δφ", High: 1}, Marks: []Mark{
		Stripe(0.1, 0.6, Veil(Vermilion, 0.3)), Area{Fill: Mist}, Dots{X: []float64{0.5}, Y: []float64{0.8}, Color: Blue, Radius: 8},
	}})
	pdf, err := figure.PDF()
	if err != nil {
		t.Fatal(err)
	}
	poppler := exec.CommandContext(t.Context(), testenv.Program(t, "pdftoppm"), "-r", "288", "-png")
	poppler.Stdin = bytes.NewReader(pdf)
	decode := func(data []byte, err error) image.Image {
		if err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		return picture
	}
	a, b := decode(figure.PNG(288)), decode(poppler.Output())
	const block = 16 // pixels, over which differences in antialiasing average out
	titleInk := 0.0
	for y := 0; y+block <= a.Bounds().Dy(); y += block {
		for x := 0; x+block <= a.Bounds().Dx(); x += block {
			var ink [2]float64
			for i := range block * block {
				for k, picture := range []image.Image{a, b} {
					_, green, _, _ := picture.At(x+i%block, y+i/block).RGBA()
					ink[k] += (1 - float64(green)/0xffff) / (block * block)
				}
			}
			if math.Abs(ink[0]-ink[1]) > 0.08 {
				t.Errorf("at %d, %d the PNG has %.2f of ink and the PDF %.2f", x, y, ink[0], ink[1])
			}
			if y < 64 {
				titleInk += ink[1]
			}
		}
	}
	if titleInk < 3 {
		t.Errorf("the title has only %.1f blocks of ink", titleInk)
	}
}
