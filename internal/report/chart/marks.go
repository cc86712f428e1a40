package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Mark is something drawn in a panel. Its coordinates are values on the panel's
// axes, and points with a NaN among them are left out.
type Mark interface {
	plot.Thumbnailer
	plotter(x, y Axis) plot.Plotter
}

// unit maps points to the unit square. Those far outside, or infinite, are
// brought near enough for clipping to stay accurate.
func unit(x, y Axis, xs, ys []float64) plotter.XYs {
	const far = 1e4
	points := make(plotter.XYs, 0, len(xs))
	for i := range xs {
		if u, v := x.ToUnit(xs[i]), y.ToUnit(ys[i]); !math.IsNaN(u) && !math.IsNaN(v) {
			points = append(points, plotter.XY{X: min(far, max(-far, u)), Y: min(far, max(-far, v))})
		}
	}
	return points
}

// Line joins points.
type Line struct {
	X, Y   []float64
	Color  color.Color
	Width  vg.Length
	Dashed bool
}

// Level returns a thin horizontal line across any panel.
func Level(y float64, dashed bool) Line {
	return Line{X: []float64{math.Inf(-1), math.Inf(1)}, Y: []float64{y, y}, Color: Grey, Width: 0.6, Dashed: dashed}
}

func (l Line) style() draw.LineStyle {
	style := draw.LineStyle{Color: l.Color, Width: l.Width}
	if l.Dashed {
		style.Dashes = []vg.Length{3, 2}
	}
	return style
}

func (l Line) plotter(x, y Axis) plot.Plotter {
	return &plotter.Line{XYs: unit(x, y, l.X, l.Y), LineStyle: l.style()}
}

// Thumbnail implements [plot.Thumbnailer].
func (l Line) Thumbnail(c *draw.Canvas) { (&plotter.Line{LineStyle: l.style()}).Thumbnail(c) }

// Ring is a closed outline.
type Ring struct{ X, Y []float64 }

// Area fills rings. With an Edge colour it also outlines them.
type Area struct {
	Rings      []Ring
	Fill, Edge color.Color
}

// Between returns the area between two curves.
func Between(x, low, high []float64, fill color.Color) Area {
	ring := Ring{slices.Concat(x, x), slices.Concat(low, high)}
	slices.Reverse(ring.X[len(x):])
	slices.Reverse(ring.Y[len(x):])
	return Area{Rings: []Ring{ring}, Fill: fill}
}

// Rectangle returns the ring with the given sides.
func Rectangle(left, right, bottom, top float64) Ring {
	return Ring{[]float64{left, right, right, left}, []float64{bottom, bottom, top, top}}
}

// Stripe returns a horizontal band across any panel.
func Stripe(bottom, top float64, fill color.Color) Area {
	return Area{Rings: []Ring{Rectangle(math.Inf(-1), math.Inf(1), bottom, top)}, Fill: fill}
}

// Bars returns a bar of the given width from each low to its high. A nil low is zero.
func Bars(x, low, high []float64, width float64, fill color.Color) Area {
	area := Area{Fill: fill}
	for i, centre := range x {
		bottom := 0.0
		if low != nil {
			bottom = low[i]
		}
		area.Rings = append(area.Rings, Rectangle(centre-width/2, centre+width/2, bottom, high[i]))
	}
	return area
}

func (a Area) polygon() *plotter.Polygon {
	polygon := &plotter.Polygon{Color: a.Fill}
	if a.Edge != nil {
		polygon.LineStyle = draw.LineStyle{Color: a.Edge, Width: 0.6}
	}
	return polygon
}

func (a Area) plotter(x, y Axis) plot.Plotter {
	polygon := a.polygon()
	for _, ring := range a.Rings {
		polygon.XYs = append(polygon.XYs, unit(x, y, ring.X, ring.Y))
	}
	return polygon
}

// Thumbnail implements [plot.Thumbnailer].
func (a Area) Thumbnail(c *draw.Canvas) { a.polygon().Thumbnail(c) }

// Dots marks points, with discs or with crosses.
type Dots struct {
	X, Y    []float64
	Color   color.Color
	Radius  vg.Length
	Crosses bool
}

func (d Dots) scatter() *plotter.Scatter {
	style := draw.GlyphStyle{Color: d.Color, Radius: d.Radius, Shape: draw.CircleGlyph{}}
	if d.Crosses {
		style.Shape = cross{}
	}
	return &plotter.Scatter{GlyphStyle: style}
}

func (d Dots) plotter(x, y Axis) plot.Plotter {
	scatter := d.scatter()
	scatter.XYs = unit(x, y, d.X, d.Y)
	return scatter
}

// Thumbnail implements [plot.Thumbnailer].
func (d Dots) Thumbnail(c *draw.Canvas) {
	d.Radius = max(d.Radius, 2)
	d.scatter().Thumbnail(c)
}

// cross is bolder than the library's hairline.
type cross struct{}

func (cross) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	line, r := draw.LineStyle{Color: style.Color, Width: 1.1}, style.Radius
	c.StrokeLine2(line, at.X-r, at.Y-r, at.X+r, at.Y+r)
	c.StrokeLine2(line, at.X-r, at.Y+r, at.X+r, at.Y-r)
}

// Whiskers are vertical lines from each Low to its High. Unlike the library's
// error bars they need no central value.
type Whiskers struct {
	X, Low, High []float64
	Color        color.Color
	Width        vg.Length
}

type plotters []plot.Plotter

func (all plotters) Plot(c draw.Canvas, p *plot.Plot) {
	for _, one := range all {
		one.Plot(c, p)
	}
}

func (w Whiskers) plotter(x, y Axis) plot.Plotter {
	lines := make(plotters, len(w.X))
	for i, at := range w.X {
		lines[i] = Line{X: []float64{at, at}, Y: []float64{w.Low[i], w.High[i]}, Color: w.Color, Width: w.Width}.plotter(x, y)
	}
	return lines
}

// Thumbnail implements [plot.Thumbnailer].
func (w Whiskers) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(draw.LineStyle{Color: w.Color, Width: w.Width}, c.Center().X, c.Min.Y, c.Center().X, c.Max.Y)
}
