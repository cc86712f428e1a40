package curve

// Unit returns the grid's points in ascending order: their places, and their coordinates
// scaled to [0, 1]. The scale is logarithmic if the grid is. The caller must not change the places.
func (g *Grid) Unit() (places []int, unit []float64) {
	low, high := g.u[0], g.u[len(g.u)-1]
	unit = make([]float64, len(g.u))
	for i := 0; i < len(unit) && high > low; i++ {
		unit[i] = (g.u[i] - low) / (high - low)
	}
	return g.places, unit
}
