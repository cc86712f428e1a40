package label

import (
	"image/color"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// Proportions of a line and of its scripts, in ems.
const (
	ascent, descent = 0.9, 0.25
	scriptScale     = 0.72
	superRise       = 0.4
	subDrop         = 0.2
)

// Style returns a gonum/plot text style that sets labels.
func Style(size vg.Length, c color.Color) text.Style {
	return text.Style{Color: c, Font: font.Font{Size: size}, Handler: handler{}}
}

// piece is text that has found its place, in ems from the start of the baseline.
type piece struct {
	text    string
	at      vg.Point
	size    vg.Length
	italic  bool
	outline bool // from the fallback font, which a reader of SVG may lack
}

// layout places one line. A subscript and a superscript of one base are stacked.
func layout(line string) (pieces []piece, width vg.Length) {
	var (
		pen, base vg.Length
		previous  string
	)
	for _, s := range parse(line) {
		size, rise := vg.Length(1), vg.Length(0)
		for _, mark := range s.script {
			if mark == '^' {
				rise += superRise * size
			} else {
				rise -= subDrop * size
			}
			size *= scriptScale
		}
		switch {
		case s.script == "":
			pen = width
		case previous == "":
			base = pen
		case s.script[0] != previous[0]:
			pen = base
		}
		previous = s.script
		for i, r := range s.text {
			g := glyphOf(r, s.italic)
			outline := g.font != regular() && g.font != italic()
			if i == 0 || outline != pieces[len(pieces)-1].outline {
				pieces = append(pieces, piece{at: vg.Point{X: pen, Y: rise}, size: size, italic: s.italic, outline: outline})
			}
			pieces[len(pieces)-1].text += string(r)
			pen += g.advance * size
		}
		width = max(width, pen)
	}
	return pieces, width
}

// handler is a [text.Handler]. The library's own LaTeX handler panics on scripts.
type handler struct{}

func (handler) Cache() *font.Cache { return font.DefaultCache }

func (handler) Lines(label string) []string { return strings.Split(label, "\n") }

func (handler) Extents(f font.Font) font.Extents {
	return font.Extents{Ascent: ascent * f.Size, Descent: descent * f.Size, Height: (ascent + descent) * f.Size}
}

func (handler) Box(line string, f font.Font) (width, height, depth vg.Length) {
	if strings.ContainsAny(line, `\$_^{`) || len(line) > maxRunes {
		_, width = layout(line)
	} else { // most labels are ticks' numbers, and the library measures each many times
		width = Advance(line, font.Font{Size: 1})
	}
	return width * f.Size, ascent * f.Size, descent * f.Size
}

func (h handler) Draw(c vg.Canvas, label string, style text.Style, at vg.Point) {
	c.SetColor(style.Color)
	if style.Rotation != 0 {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(style.Rotation)
		at = vg.Point{}
	}
	lines := h.Lines(label)
	pitch := h.Extents(style.Font).Height
	// As in the library, a bottom-aligned label has its last baseline at the point.
	at.Y += vg.Length(style.YAlign) * pitch * vg.Length(len(lines))
	for i, line := range lines {
		pieces, width := layout(line)
		start := at.Add(vg.Point{X: vg.Length(style.XAlign) * width * style.Font.Size, Y: pitch * vg.Length(len(lines)-1-i)})
		for _, p := range pieces {
			f := font.Font{Size: p.size * style.Font.Size}
			if p.italic {
				f.Style = xfont.StyleItalic
			}
			if pen := start.Add(p.at.Scale(style.Font.Size)); p.outline {
				c.Fill(Outline(p.text, f, pen))
			} else {
				c.FillString(font.Face{Font: f}, pen, p.text)
			}
		}
	}
}
