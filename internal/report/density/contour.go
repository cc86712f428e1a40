package density

// Point is a place in the unit square.
type Point struct{ X, Y float64 }

// Contour returns the closed outlines of the smallest region that holds the
// given share of the draws. Outlines run anticlockwise and those of holes
// clockwise, so that the region fills correctly under either winding rule.
//
// It marches squares over the grid, surrounded by a ring of nodes that are
// outside the region but lie on the edge of the square, which closes every outline.
func (s Surface) Contour(share float64) [][]Point {
	level, side := s.level(share), s.n+2
	height := make([]float64, side*side) // above the level; not positive outside the region
	for j := range s.n {
		for i, d := range s.density[j*s.n:][:s.n] {
			height[(j+1)*side+i+1] = max(d-level, -level)
		}
	}

	// Edge 2k joins node k to its right neighbour, and edge 2k+1 to its upper one.
	// next[e] is the edge at which an outline that crosses e leaves the next cell.
	next := make([]int32, 2*len(height))
	for j := range side - 1 {
		for k := j * side; k < (j+1)*side-1; k++ {
			inside := [4]bool{height[k] > 0, height[k+1] > 0, height[k+side+1] > 0, height[k+side] > 0}
			if inside == [4]bool{} {
				continue
			}
			edges := [4]int{2 * k, 2*(k+1) + 1, 2 * (k + side), 2*k + 1} // each after its corner, anticlockwise
			for from := range 4 {
				if inside[from] && !inside[(from+1)%4] {
					to := from + 1
					for !inside[(to+1)%4] {
						to++
					}
					next[edges[from]] = int32(edges[to%4])
				}
			}
		}
	}

	coordinate := func(node float64) float64 { return min(1, max(0, (node-1)/float64(s.n-1))) }
	crossing := func(edge int) Point {
		k := edge / 2
		x, y := float64(k%side), float64(k/side)
		if edge%2 == 0 {
			x += height[k] / (height[k] - height[k+1])
		} else {
			y += height[k] / (height[k] - height[k+side])
		}
		return Point{coordinate(x), coordinate(y)}
	}
	var outlines [][]Point
	for start := range next {
		var outline []Point
		for edge := start; next[edge] != 0; { // edge 0 lies on the ring, and is never crossed
			outline = append(outline, crossing(edge))
			edge, next[edge] = int(next[edge]), 0
		}
		if outline != nil {
			outlines = append(outlines, outline)
		}
	}
	return outlines
}
