package label

import (
	"sync"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// Liberation Sans has Greek, and the widths of Arial and Helvetica, which stand
// in for it in SVG. DejaVu Sans supplies the symbols it lacks.
var (
	regular  = lazyFont(liberationsansregular.TTF)
	italic   = lazyFont(liberationsansitalic.TTF)
	fallback = lazyFont(dejavusans.TTF)
)

func lazyFont(ttf []byte) func() *sfnt.Font {
	return sync.OnceValue(func() *sfnt.Font {
		parsed, err := sfnt.Parse(ttf)
		if err != nil {
			panic(err) // the fonts are compiled in
		}
		return parsed
	})
}

// unitsPerEm is the size at which glyphs are measured: all three fonts' own grid.
const unitsPerEm = 2048

type glyph struct {
	font    *sfnt.Font
	index   sfnt.GlyphIndex // 0 is the box shown for a missing character
	advance vg.Length       // in ems
}

type glyphKey struct {
	r      rune
	italic bool
}

var glyphs sync.Map // glyphKey → glyph

func glyphOf(r rune, slanted bool) glyph {
	key := glyphKey{r, slanted}
	if g, ok := glyphs.Load(key); ok {
		return g.(glyph)
	}
	// A lookup that fails leaves the missing-character box, which is what is wanted.
	g := glyph{font: regular()}
	if slanted {
		g.font = italic()
	}
	if g.index, _ = g.font.GlyphIndex(nil, r); g.index == 0 {
		if index, _ := fallback().GlyphIndex(nil, r); index != 0 {
			g = glyph{font: fallback(), index: index}
		}
	}
	advance, _ := g.font.GlyphAdvance(nil, g.index, unitsPerEm, xfont.HintingNone)
	g.advance = vg.Length(advance) / unitsPerEm
	glyphs.Store(key, g)
	return g
}

// Advance returns the width of plain text set in f.
func Advance(text string, f font.Font) (width vg.Length) {
	for _, r := range text {
		width += glyphOf(r, f.Style == xfont.StyleItalic).advance * f.Size
	}
	return width
}

// Outline returns the shapes of text set in f, with its baseline starting at pen.
func Outline(text string, f font.Font, pen vg.Point) vg.Path {
	var (
		path   vg.Path
		buffer sfnt.Buffer
	)
	at := func(p fixed.Point26_6) vg.Point {
		return pen.Add(vg.Point{X: vg.Length(p.X), Y: vg.Length(-p.Y)}.Scale(f.Size / unitsPerEm))
	}
	for _, r := range text {
		g := glyphOf(r, f.Style == xfont.StyleItalic)
		segments, _ := g.font.LoadGlyph(&buffer, g.index, unitsPerEm, nil) // a glyph that cannot load stays blank
		for _, s := range segments {
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(at(s.Args[0]))
			case sfnt.SegmentOpLineTo:
				path.Line(at(s.Args[0]))
			default:
				// TrueType curves are quadratic, and PDF has only cubic ones.
				from, control, to := path[len(path)-1].Pos, at(s.Args[0]).Scale(2), at(s.Args[1])
				path.CubeTo(from.Add(control).Scale(1.0/3), to.Add(control).Scale(1.0/3), to)
			}
		}
		pen.X += g.advance * f.Size
	}
	return path
}
