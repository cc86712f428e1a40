package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/report/label"
)

// Legend explains the marks of a whole figure.
type Legend []Key

// Key is one entry of a legend.
type Key struct {
	Label string
	Marks []Mark
}

// Explain returns the key for marks drawn over each other. Their data are ignored.
func Explain(text string, marks ...Mark) Key { return Key{text, marks} }

const (
	legendPitch, keyWidth, keyGap = 14, 16, 14
	longestKey                    = 150
)

// draw sets the key with its top left corner at the point, and returns its width.
func (l Legend) draw(k Key, c vg.Canvas, at vg.Point) vg.Length {
	text, size := label.Fit(k.Label, longestKey, LabelSize, 1, lists.Map(l, func(k Key) string { return k.Label })...)
	style := label.Style(size, Ink)
	if c != nil {
		icon := draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{Min: at.Add(vg.Point{Y: -11}), Max: at.Add(vg.Point{X: keyWidth, Y: -2})}}
		for _, mark := range k.Marks {
			mark.Thumbnail(&icon)
		}
		icon.FillText(style, at.Add(vg.Point{X: keyWidth + 4, Y: -10}), text)
	}
	return keyWidth + 4 + style.Width(text) + keyGap
}

func (l Legend) width() (width vg.Length) {
	for _, key := range l {
		width += l.draw(key, nil, vg.Point{})
	}
	return width
}

func (l Legend) drawRow(c vg.Canvas) {
	var at vg.Point
	for _, key := range l {
		at.X += l.draw(key, c, at)
	}
}

// Column returns the keys below each other, from the part's origin down, and their width.
func (l Legend) Column() (drawing func(vg.Canvas), width vg.Length) {
	for _, key := range l {
		width = max(width, l.draw(key, nil, vg.Point{}))
	}
	return func(c vg.Canvas) {
		for i, key := range l {
			l.draw(key, c, vg.Point{Y: -legendPitch * vg.Length(i)})
		}
	}, width
}
