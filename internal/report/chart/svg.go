package chart

import (
	"fmt"
	"html"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/emucal/emucal/internal/parallel"
	"github.com/emucal/emucal/internal/report/label"
)

// svgScale is the number of SVG units in a point. Coordinates are whole units.
const svgScale = 10

// SVG returns the figure as an svg element, fit for a file or for a page.
func (f Figure) SVG() []byte {
	parts := make([]svgCanvas, len(f.Parts))
	parallel.Each(len(parts), func(i int) {
		parts[i].colour = color.NRGBA{A: 0xff}
		f.Parts[i].Draw(&parts[i])
		parts[i].flush()
	})
	out := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0fpt" height="%.0fpt" viewBox="0 0 %d %d" `+
		`font-family="Liberation Sans,Arial,Helvetica,sans-serif" fill="none" stroke-linejoin="round">`+
		// A dark theme may darken the page behind a figure, but leaves its shapes and text as they are.
		`<rect width="100%%" height="100%%" fill="#fff"/>`,
		f.Width, f.Height, units(f.Width), units(f.Height))
	for i, part := range f.Parts {
		out = fmt.Appendf(out, "\n"+`<g transform="translate(%d %d)"`, units(part.At.X), units(part.At.Y))
		if part.Tag != "" {
			out = fmt.Appendf(out, ` data-part="%s"`, html.EscapeString(part.Tag))
		}
		out = append(append(append(out, '>'), parts[i].out...), "</g>"...)
	}
	return append(out, "</svg>\n"...)
}

func units(l vg.Length) int { return int(math.Round(float64(l) * svgScale)) }

// svgCanvas is a [vg.Canvas] that writes a fraction of the bytes of the library's
// vgsvg, which a page of hundreds of panels needs: coordinates are small relative
// integers, and shapes that follow each other in one style share an element.
type svgCanvas struct {
	svgState
	stack []svgState
	out   []byte
	open  svgPaint // of the path element being written; zero if there is none
	x, y  int      // where that path stands
}

type svgState struct {
	colour    color.NRGBA
	width     vg.Length
	dash, gap vg.Length
	groups    int // opened since the last Push
}

type svgPaint struct {
	attribute        string // fill or stroke
	colour           color.NRGBA
	width, dash, gap int
	round            bool
}

func (c *svgCanvas) SetLineWidth(w vg.Length) { c.width = w }

func (c *svgCanvas) SetLineDash(pattern []vg.Length, _ vg.Length) {
	if c.dash, c.gap = 0, 0; len(pattern) == 2 {
		c.dash, c.gap = pattern[0], pattern[1]
	}
}

func (c *svgCanvas) SetColor(colour color.Color) {
	if colour != nil {
		c.colour = color.NRGBAModel.Convert(colour).(color.NRGBA)
	}
}

func (c *svgCanvas) Rotate(radians float64) { c.group("rotate(%.4g)", -radians*180/math.Pi) }
func (c *svgCanvas) Translate(p vg.Point)   { c.group("translate(%d %d)", units(p.X), -units(p.Y)) }
func (c *svgCanvas) Scale(x, y float64)     { c.group("scale(%g %g)", x, y) }

func (c *svgCanvas) group(transform string, args ...any) {
	c.flush()
	c.out = fmt.Appendf(c.out, `<g transform="`+transform+`">`, args...)
	c.groups++
}

func (c *svgCanvas) Push() {
	c.stack = append(c.stack, c.svgState)
	c.groups = 0
}

func (c *svgCanvas) Pop() {
	c.flush()
	for range c.groups {
		c.out = append(c.out, "</g>"...)
	}
	c.svgState, c.stack = c.stack[len(c.stack)-1], c.stack[:len(c.stack)-1]
}

func (c *svgCanvas) Stroke(path vg.Path) {
	if c.width > 0 {
		c.path(svgPaint{attribute: "stroke", colour: c.colour, width: units(c.width), dash: units(c.dash), gap: units(c.gap)}, path)
	}
}

func (c *svgCanvas) Fill(path vg.Path) {
	if len(path) == 3 && path[1].Type == vg.ArcComp {
		// A disc, the only use of arcs, is a line of no length with round ends.
		disc := path[1]
		c.path(svgPaint{attribute: "stroke", colour: c.colour, width: units(2 * disc.Radius), round: true}, vg.Path{{Type: vg.MoveComp, Pos: disc.Pos}})
		c.out = append(c.out, "h0"...)
		return
	}
	c.flush() // overlapping fills in one element could cancel
	c.path(svgPaint{attribute: "fill", colour: c.colour}, path)
}

func (c *svgCanvas) path(paint svgPaint, path vg.Path) {
	if len(path) == 0 {
		return
	}
	if paint != c.open {
		c.flush()
		c.open, c.x, c.y = paint, 0, 0
		c.out = append(paint.appendTo(append(c.out, "<path"...)), ` d="`...)
	}
	var startX, startY int
	for i, step := range path {
		switch step.Type {
		case vg.MoveComp:
			c.command('m', step.Pos)
			startX, startY = c.x, c.y
		case vg.LineComp:
			if before := path[i-1].Type; before == vg.MoveComp || before == vg.LineComp {
				c.command(' ', step.Pos) // further pairs are lines
			} else {
				c.command('l', step.Pos)
			}
		case vg.CurveComp:
			c.command('c', step.Control[0], step.Control[1], step.Pos)
		case vg.CloseComp:
			c.out, c.x, c.y = append(c.out, 'z'), startX, startY
		}
	}
}

// command writes a letter and points relative to the current one, then moves to the last.
func (c *svgCanvas) command(letter byte, points ...vg.Point) {
	x, y := c.x, c.y
	for _, p := range points {
		c.x, c.y = units(p.X), -units(p.Y)
		for _, offset := range [2]int{c.x - x, c.y - y} {
			if letter != ' ' || offset >= 0 {
				c.out = append(c.out, letter)
			}
			c.out, letter = strconv.AppendInt(c.out, int64(offset), 10), ' '
		}
	}
}

func (p svgPaint) appendTo(out []byte) []byte {
	out = fmt.Appendf(out, ` %s="#%06x"`, p.attribute, int(p.colour.R)<<16|int(p.colour.G)<<8|int(p.colour.B))
	if p.colour.A < 0xff {
		out = fmt.Appendf(out, ` opacity="%.2f"`, float64(p.colour.A)/0xff)
	}
	if p.width > 0 {
		out = fmt.Appendf(out, ` stroke-width="%d"`, p.width)
	}
	if p.dash > 0 {
		out = fmt.Appendf(out, ` stroke-dasharray="%d %d"`, p.dash, p.gap)
	}
	if p.round {
		out = append(out, ` stroke-linecap="round"`...)
	}
	return out
}

func (c *svgCanvas) flush() {
	if c.open != (svgPaint{}) {
		c.out, c.open = append(c.out, `"/>`...), svgPaint{}
	}
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.flush()
	// SVG drops blanks at either end.
	blanks := text[:len(text)-len(strings.TrimLeft(text, " "))]
	at.X, text = at.X+label.Advance(blanks, face.Font), strings.Trim(text, " ")
	c.out = fmt.Appendf(c.out, `<text x="%d" y="%d" font-size="%d"`, units(at.X), -units(at.Y), units(face.Font.Size))
	c.out = svgPaint{attribute: "fill", colour: c.colour}.appendTo(c.out)
	if utf8.RuneCountInString(text) > 1 { // keeps its place in whatever font the reader has
		c.out = fmt.Appendf(c.out, ` textLength="%d" lengthAdjust="spacingAndGlyphs"`, units(label.Advance(text, face.Font)))
	}
	if face.Font.Style == xfont.StyleItalic {
		c.out = append(c.out, ` font-style="italic"`...)
	}
	c.out = append(c.out, ">"+html.EscapeString(text)+"</text>"...)
}

// DrawImage completes [vg.Canvas]. No mark is an image.
func (c *svgCanvas) DrawImage(vg.Rectangle, image.Image) { panic("chart: figures hold no images") }
