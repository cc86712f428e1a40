// Package chart draws a figure, defined once, as SVG, PDF or PNG. It gives gonum/plot
// the report's look. All text is read as package label describes.
package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/parallel"
)

// Figure is a picture made of parts that can be drawn independently.
type Figure struct {
	Width, Height vg.Length
	Parts         []Part
	Cells         *Cells // nil unless a [Grid] made it
}

// Cells says how a figure's last parts lie in rows, for scripts that lay them out in fewer columns.
type Cells struct {
	Count, Columns int
	Pitch          vg.Point
	LegendWidth    vg.Length // with the margin on its left
}

// Part draws around its own origin.
type Part struct {
	// At is the origin, measured right and down from the figure's top left corner.
	At vg.Point
	// Tag is written to SVG as data-part, for scripts that rearrange the parts.
	Tag  string
	Draw func(c vg.Canvas)
}

// Drawer fills a data area, and puts its axes and title around it.
type Drawer interface {
	Draw(area draw.Canvas)
	panels() []*Panel
}

// In returns the drawing of a data area of the given size, whose bottom left
// corner is the part's origin. It is built when it is drawn, in parallel with others.
func In(width, height vg.Length, build func() Drawer) func(vg.Canvas) {
	return func(c vg.Canvas) { build().Draw(draw.NewCanvas(c, width, height)) }
}

// Grid lays out equal panels in rows.
type Grid struct {
	Columns       int       // at most; rows are balanced
	Width, Height vg.Length // of a data area
	// Left, Bottom and Top are the room around each data area for axes and title.
	Left, Bottom, Top vg.Length
	Legend            Legend
}

// Figure lays out n panels, with the legend in a line above them.
func (g Grid) Figure(n int, panel func(i int) Drawer) Figure {
	const right = 14
	rows := (n + g.Columns - 1) / g.Columns
	columns := (n + rows - 1) / rows
	pitch := vg.Point{X: g.Left + g.Width + right, Y: g.Top + g.Height + g.Bottom}
	f := Figure{Width: vg.Length(columns) * pitch.X, Cells: &Cells{Count: n, Columns: columns, Pitch: pitch}}
	if len(g.Legend) > 0 {
		f.Height = legendPitch + 6
		f.Cells.LegendWidth = g.Left + g.Legend.width()
		f.Width = max(f.Width, f.Cells.LegendWidth)
		f.Parts = append(f.Parts, Part{At: vg.Point{X: g.Left, Y: 2}, Draw: g.Legend.drawRow})
	}
	drawers := make([]Drawer, n)
	parallel.Each(n, func(i int) { drawers[i] = panel(i) })
	introduce(drawers)
	for i := range n {
		at := vg.Point{X: vg.Length(i%columns)*pitch.X + g.Left, Y: f.Height + vg.Length(i/columns)*pitch.Y + g.Top + g.Height}
		f.Parts = append(f.Parts, Part{At: at, Draw: In(g.Width, g.Height, func() Drawer { return drawers[i] })})
	}
	f.Height += vg.Length(rows) * pitch.Y
	return f
}

// introduce makes the panels each other's peers.
func introduce(drawers []Drawer) {
	panels := slices.Concat(lists.Map(drawers, Drawer.panels)...)
	var peers []string
	for _, p := range panels {
		peers = append(append(peers, p.Title, p.X.Label, p.Y.Label), p.X.Names...)
	}
	slices.Sort(peers)
	peers = slices.Compact(peers)
	for _, p := range panels {
		p.Peers = peers
	}
}

// Stack is a panel above a low strip that shares its horizontal axis.
type Stack struct{ Main, Strip *Panel }

func (s Stack) panels() []*Panel { return []*Panel{s.Main, s.Strip} }

// Draw implements [Drawer].
func (s Stack) Draw(area draw.Canvas) {
	const stripShare, gap = 0.24, 7
	height := area.Size().Y
	s.Main.Draw(draw.Crop(area, 0, 0, stripShare*height+gap, 0))
	s.Strip.Draw(draw.Crop(area, 0, 0, 0, -(1-stripShare)*height))
}
