package calibrate

import (
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// The sizes of a discrepancy.
const (
	relativeSize = iota
	gpAmplitude
	gpLength
)

// discrepancy is the model's own error, with the covariance
//
//	r² η_i² δ_ij + a² s_i s_j M(|u_i − u_j|/ℓ),
//
// whose second part acts within each group. M is the Matérn 5/2 correlation,
// η the model's best-fit prediction, and s_i is η_i, or 1 for an absolute amplitude.
type discrepancy struct {
	sizes    [3]Parameter // r, a and ℓ; fixed at zero when absent
	groups   [][]int      // the members of those that have it
	absolute bool
	// reference is η. The data take its place until there is a model and a prior.
	reference []float64
}

func newDiscrepancy(d *Data, settings *Discrepancy) (discrepancy, error) {
	const key = "data.discrepancy"
	absent := Parameter{Fixed: new(0.0)}
	c := discrepancy{sizes: [3]Parameter{absent, absent, absent}, reference: d.values}
	if settings == nil {
		return c, nil
	}
	if settings.Relative == nil && settings.GP == nil {
		return c, fault.Setting(key, "the discrepancy is empty").WithFix("Write relative: 0.1, or gp: {}.")
	}
	applies, err := d.matching(key+".groups", settings.Groups)
	if err != nil {
		return c, err
	}
	_, groups := partition(d.groups)
	c.groups = slices.DeleteFunc(groups, func(members []int) bool { return !applies[members[0]] })
	prefix := ""
	if d.system != "" {
		prefix = d.system + "_"
	}
	if settings.Relative != nil {
		if c.sizes[relativeSize], err = settings.Relative.resolve(key+".relative", Uniform(prefix+"discrepancy", 0, 0.5)); err != nil {
			return c, err
		}
	}
	if settings.GP != nil {
		err = c.addProcess(d, key+".gp", prefix, *settings.GP)
	}
	return c, err
}

func (c *discrepancy) addProcess(d *Data, key, prefix string, gp GaussianProcess) (err error) {
	if c.absolute = gp.Absolute; gp.Absolute && (gp.Amplitude == nil || gp.Amplitude.Fixed == nil && gp.Amplitude.Range == nil) {
		return fault.Setting(key+".amplitude", "an absolute amplitude needs a value or a range, in the data's units")
	}
	if c.sizes[gpAmplitude], err = gp.Amplitude.resolve(key+".amplitude", Uniform(prefix+"gp_amplitude", 0, 0.5)); err != nil {
		return err
	}
	length := Parameter{Name: prefix + "gp_length", Range: []float64{0.1, 2}, Scale: "log"}
	if c.sizes[gpLength], err = gp.Length.resolve(key+".length", length); err != nil {
		return err
	}
	if c.sizes[gpLength].Axis().Low == 0 {
		return fault.Setting(key+".length", "the length must stay above 0")
	}
	for _, members := range c.groups {
		if err := d.needX(key, members); err != nil {
			return err
		}
	}
	return nil
}

// subset returns the discrepancy of some whole groups, given their
// observables in increasing order.
func (c discrepancy) subset(keep []int) discrepancy {
	all := c.groups
	c.groups, c.reference = nil, lists.Pick(c.reference, keep)
	for _, members := range all {
		if kept := lists.Among(members, keep); kept != nil {
			c.groups = append(c.groups, kept)
		}
	}
	return c
}

// inferred returns the sizes that are not fixed.
func (c *discrepancy) inferred() []Parameter {
	return slices.DeleteFunc(slices.Clone(c.sizes[:]), func(p Parameter) bool { return p.Fixed != nil })
}

// typical returns the middle of each inferred size's range.
func (c *discrepancy) typical() []float64 {
	var middle []float64
	for _, p := range c.inferred() {
		middle = append(middle, p.Axis().FromUnit(0.5))
	}
	return middle
}

// relative reports whether the covariance depends on η.
func (c *discrepancy) relative() bool {
	present := func(which int) bool { return c.sizes[which].Axis().High > 0 }
	return present(relativeSize) || present(gpAmplitude) && !c.absolute
}

// scale returns s_i.
func (c *discrepancy) scale(i int) float64 {
	if c.absolute {
		return 1
	}
	return c.reference[i]
}

// covariance returns the measurements' errors plus the discrepancy, given the
// values of its inferred sizes.
func (d *Data) covariance(inferred []float64) covariance.Matrix {
	c := &d.discrepancy
	var size [3]float64
	for i, p := range c.sizes {
		if p.Fixed != nil {
			size[i] = *p.Fixed
		} else {
			size[i], inferred = inferred[0], inferred[1:]
		}
	}
	extra := covariance.Zero(len(d.values))
	for _, members := range c.groups {
		for _, i := range members {
			sd := size[relativeSize] * c.reference[i]
			extra.Diagonal[i] = sd * sd
		}
		if a := size[gpAmplitude]; a != 0 {
			extra.Blocks = append(extra.Blocks, covariance.NewBlock(members, func(i, j int) float64 {
				v := a * a * c.scale(i) * c.scale(j)
				if i == j {
					return v
				}
				h := math.Sqrt(5) * math.Abs(d.u[i]-d.u[j]) / size[gpLength]
				return v * (1 + h + h*h/3) * math.Exp(-h)
			}))
		}
	}
	return d.errors.Plus(extra)
}

// ranges returns those of the inferred sizes, given the measurements' errors.
func (c *discrepancy) ranges(errors covariance.Matrix) (ranges []likelihood.Size) {
	for which, p := range c.sizes {
		if p.Fixed == nil {
			size := likelihood.Size{Low: p.Axis().Low, High: p.Axis().High}
			if which != gpLength {
				size.Crossover = min(c.crossover(which, errors.Independent()), size.High)
			}
			ranges = append(ranges, size)
		}
	}
	return ranges
}

// crossover returns the relative size, or the amplitude, below which the
// discrepancy is smaller than the measurements' errors in every direction.
func (c *discrepancy) crossover(which int, independent []float64) float64 {
	largest := 0.0
	for _, members := range c.groups {
		sum := 0.0
		for _, i := range members {
			if which == relativeSize {
				sum = max(sum, c.reference[i]*c.reference[i]/independent[i])
			} else {
				sum += math.Pow(c.scale(i), 2) / independent[i]
			}
		}
		largest = max(largest, sum)
	}
	return 1 / math.Sqrt(largest)
}
