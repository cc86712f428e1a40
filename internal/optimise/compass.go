package optimise

// Compass moves x towards a maximum of f without derivatives, by compass search: it steps along
// each coordinate for as long as that gains, and halves the steps so many times. It suits a few
// coordinates that are needed only roughly. f must fall off in every direction.
func Compass(f func(x []float64) float64, x, steps []float64, halvings int) {
	best, scale := f(x), 1.0
	for range halvings + 1 {
		for j, step := range steps {
			for _, sign := range [...]float64{1, -1} {
				moved := false
				for {
					from := x[j]
					x[j] += sign * scale * step
					value := f(x)
					if !(value > best) {
						x[j] = from
						break
					}
					best, moved = value, true
				}
				if moved {
					break
				}
			}
		}
		scale /= 2
	}
}
