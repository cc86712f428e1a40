package chart

import (
	"bytes"
	"image/color"
	"sync"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"

	"github.com/emucal/emucal/internal/report/label"
)

// PNG returns the figure at the given resolution, or at less if a side would
// otherwise pass 6,000 pixels.
func (f Figure) PNG(dpi int) ([]byte, error) {
	const longestSide = 6000
	dpi = max(1, min(dpi, int(longestSide*vg.Inch/max(f.Width, f.Height))))
	canvas := vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(f.Width, f.Height), vgimg.UseDPI(dpi))}
	return f.export(canvas, canvas)
}

// reproduciblePDF keeps the clock and the order of maps out of the files.
var reproduciblePDF = sync.OnceFunc(func() {
	fpdf.SetDefaultCreationDate(time.Unix(0, 0).UTC())
	fpdf.SetDefaultModificationDate(time.Unix(0, 0).UTC())
	fpdf.SetDefaultCatalogSort(true)
})

// PDF returns the figure as one page of vector graphics.
func (f Figure) PDF() ([]byte, error) {
	reproduciblePDF()
	canvas := vgpdf.New(f.Width, f.Height)
	return f.export(canvas, straightAlpha{canvas})
}

// export draws on canvas, which is file or a wrapper of it.
func (f Figure) export(file vg.CanvasWriterTo, canvas vg.Canvas) ([]byte, error) {
	for _, part := range f.Parts {
		canvas.Push()
		canvas.Translate(vg.Point{X: part.At.X, Y: f.Height - part.At.Y})
		part.Draw(outlinedText{canvas})
		canvas.Pop()
	}
	var out bytes.Buffer
	_, err := file.WriteTo(&out)
	return out.Bytes(), err
}

// outlinedText draws text as shapes. The library's PDF fonts stop at Windows-1252,
// which has no Greek, and its PNG text blurs when turned.
type outlinedText struct{ vg.Canvas }

func (c outlinedText) FillString(face font.Face, at vg.Point, text string) {
	c.Fill(label.Outline(text, face.Font, at))
}

// straightAlpha works around vgpdf, which takes premultiplied colours for
// straight ones and so darkens whatever is translucent.
type straightAlpha struct{ vg.Canvas }

func (c straightAlpha) SetColor(colour color.Color) {
	if straight, ok := colour.(color.NRGBA); ok {
		colour = color.RGBA(straight)
	}
	c.Canvas.SetColor(colour)
}

// Fill skips an empty path, which is an error in PDF.
func (c straightAlpha) Fill(path vg.Path) {
	if len(path) > 0 {
		c.Canvas.Fill(path)
	}
}
