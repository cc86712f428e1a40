package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/emucal/emucal/internal/report/label"
)

// Sizes of text, in points. Figures are laid out at their printed size.
const (
	LabelSize = 10
	tickSize  = 8.5
	// nameWidth is the room for one name on an axis of categories.
	nameWidth = 140
	// NamePitch is the least distance between two names.
	NamePitch = 13
	// usualNumber is the room kept for numbers on crowded axes.
	usualNumber = 20
	// roomy is the length from which a crowded axis is set like any other.
	roomy = 150
)

var axisLine = draw.LineStyle{Color: Grey, Width: 0.6}

// Panel is one pair of axes with marks.
type Panel struct {
	Title string
	// Subtitle stands between the title and the data.
	Subtitle string
	X, Y     Axis
	Marks    []Mark
	Boxed    bool        // framed on all four sides, with ticks inside
	Alert    color.Color // of a bold frame, if the panel shows something wrong
	// Peers are the figure's titles, axis labels and names, which must stay distinct when
	// they are shortened. A [Grid] fills them in.
	Peers []string
}

// Add puts marks on top of those already there, and returns p.
func (p *Panel) Add(marks ...Mark) *Panel {
	p.Marks = append(p.Marks, marks...)
	return p
}

// Draw implements [Drawer]. The library sees only the unit square, so that no
// range or value, however odd, can make its scales panic.
func (p *Panel) Draw(area draw.Canvas) {
	size := area.Size()
	plt := plot.New()
	plt.BackgroundColor = nil
	for _, mark := range p.Marks {
		plt.Add(unpadded{mark.plotter(p.X, p.Y)})
	}
	if p.Boxed {
		plt.Add(box{p.X.ticks(p.X.capacity(size.X, true)), p.Y.ticks(p.Y.capacity(size.Y, false))})
	}
	p.X.configure(&plt.X, size.X, true, p.Peers)
	p.Y.configure(&plt.Y, size.Y, false, p.Peers)

	// The library fits the axes inside the canvas that it is given. Grow that until
	// the data area is the one asked for, so that neighbouring panels line up.
	outer := area
	for range 2 {
		got := plt.DataCanvas(outer)
		outer.Min = outer.Min.Add(area.Min.Sub(got.Min))
		outer.Max = outer.Max.Add(area.Max.Sub(got.Max))
	}
	plt.Draw(outer)
	if p.Alert != nil {
		area.SetLineStyle(draw.LineStyle{Color: p.Alert, Width: 2})
		area.Stroke(area.Path())
	}

	above := vg.Point{X: area.Center().X, Y: area.Max.Y + 5.5}
	for i, title := range []string{p.Subtitle, p.Title} {
		if title != "" {
			lines := 3 - i // a median and the ends of its interval may need one each
			title, style := fit(title, size.X+2, LabelSize, lines, text.Style{XAlign: draw.XCenter}, p.Peers)
			area.FillText(style, above, title)
			above.Y += style.Height(title) + 2
		}
	}
}

func (p *Panel) panels() []*Panel { return []*Panel{p} }

// unpadded hides a plotter's extent, for which the library would move the axes.
type unpadded struct{ plot.Plotter }

// fit returns a label that fits the width, and its style.
func fit(s string, width, size vg.Length, lines int, like text.Style, peers []string) (string, text.Style) {
	s, size = label.Fit(s, width, size, lines, peers...)
	return s, styled(size, like)
}

// styled returns the style of labels of a size, aligned like another.
func styled(size vg.Length, like text.Style) text.Style {
	style := label.Style(size, Ink)
	style.XAlign, style.YAlign = like.XAlign, like.YAlign
	return style
}

// capacity is how many numbers fit along the axis.
func (a Axis) capacity(length vg.Length, horizontal bool) int {
	switch {
	case a.Crowded && length < roomy:
		return int(length/40) + 2
	case horizontal:
		widest := label.Style(tickSize, Ink).Width
		room := vg.Length(24)
		for _, t := range a.ticks(4) {
			room = max(room, widest(t.Label)+8)
		}
		return max(2, int(length/room))
	}
	return max(3, int(length/17))
}

func (a Axis) configure(axis *plot.Axis, length vg.Length, horizontal bool, peers []string) {
	axis.Min, axis.Max, axis.Padding = 0, 1, 0
	axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length = axisLine, axisLine, 3
	axis.Label.Text, axis.Label.TextStyle = fit(a.Label, max(length, 44), LabelSize, 3, axis.Label.TextStyle, peers)
	axis.Label.Padding = 2
	axis.Tick.Label = styled(tickSize, axis.Tick.Label)
	if a.Crowded {
		axis.Width = 0 // the panel's box is there already
	}
	if a.Show == Hidden {
		axis.Width, axis.Tick.Marker = 0, plot.ConstantTicks{}
		return
	}
	ticks := a.ticks(a.capacity(length, horizontal))
	widest := vg.Length(0)
	for i, t := range ticks {
		switch {
		case a.Show == TicksOnly && t.Label != "":
			ticks[i].Label = "{}" // nothing to see, yet a major tick
		case a.Names != nil && i%int(math.Ceil(float64(NamePitch*vg.Length(len(ticks))/length))) != 0:
			ticks[i].Label = "" // where not every slot can be named, some are
		case a.Names != nil:
			// One size must serve all names, so shrinking is of no help.
			ticks[i].Label = label.Shorten(t.Label, nameWidth/tickSize, slices.Concat(peers, a.Names)...)
		}
		widest = max(widest, axis.Tick.Label.Width(ticks[i].Label))
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
	if horizontal && (a.Crowded && length < roomy || a.slanted(length)) {
		axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YTop
		widest /= math.Sqrt2
	} else if horizontal {
		return
	}
	if a.Crowded { // labels of neighbouring panels line up
		axis.Label.Padding += max(0, usualNumber-widest)
	}
}

// Widest returns the width of the longest name.
func (a Axis) Widest() (width vg.Length) {
	for _, name := range a.Names {
		width = max(width, label.Style(tickSize, Ink).Width(name))
	}
	return min(width, nameWidth)
}

func (a Axis) slanted(length vg.Length) bool {
	return (a.Widest()+4)*vg.Length(len(a.Names)) > length
}

// Depth returns the room that the names need below a horizontal axis.
func (a Axis) Depth(length vg.Length) vg.Length {
	const oneLine = 20
	if a.slanted(length) {
		return oneLine + a.Widest()/math.Sqrt2
	}
	return oneLine
}

// box frames the data area and marks the ticks inside it.
type box struct{ x, y []plot.Tick }

func (b box) Plot(c draw.Canvas, _ *plot.Plot) {
	const length = 2.2
	path := c.Path()
	for _, t := range slices.DeleteFunc(b.x, plot.Tick.IsMinor) {
		path.Move(vg.Point{X: c.X(t.Value), Y: c.Min.Y})
		path.Line(vg.Point{X: c.X(t.Value), Y: c.Min.Y + length})
	}
	for _, t := range slices.DeleteFunc(b.y, plot.Tick.IsMinor) {
		path.Move(vg.Point{X: c.Min.X, Y: c.Y(t.Value)})
		path.Line(vg.Point{X: c.Min.X + length, Y: c.Y(t.Value)})
	}
	c.SetLineStyle(axisLine)
	c.Stroke(path)
}
