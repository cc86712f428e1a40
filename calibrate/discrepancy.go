package calibrate

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// The places of the sizes. The lengths of the controls follow that of x, and the noise comes last.
const (
	relativeSize = iota
	gpAmplitude
	gpLength
)

// discrepancy holds the errors that the table does not give: the model's own, and
// the measurements' unknown noise σ. Their covariance is
//
//	(σ² + r² η_i²) δ_ij + a² s_i s_j Π_d M(|u_id − u_jd|/ℓ_d),
//
// whose second part acts within each [discrepancyProcess]. M is the Matérn 5/2 correlation,
// u holds x and the controls, η is the model's best-fit prediction, and s_i is η_i,
// or 1 for an absolute amplitude.
type discrepancy struct {
	sizes     []Parameter // fixed at zero when absent
	absolute  bool
	layout    processLayout
	processes []discrepancyProcess
	// reference is η. The data take its place until there is a model and a prior.
	reference []float64
}

func newDiscrepancy(d *Data, model ErrorModel) (c discrepancy, err error) {
	const key = "data.discrepancy"
	absent, settings := Parameter{Fixed: new(0.0)}, model.Discrepancy
	c = discrepancy{sizes: slices.Repeat([]Parameter{absent}, gpLength+2+len(d.requests.Controls)), reference: d.values}
	if c.sizes[c.noiseSize()], err = d.noiseParameter(model.Noise); err != nil || settings == nil {
		return c, err
	}
	if settings.Relative == nil && settings.GP == nil {
		return c, fault.Setting(key, "the discrepancy is empty").WithFix("Write relative: 0.1, or gp: {}.")
	}
	if c.layout, err = d.newLayout(key, *settings); err != nil {
		return c, err
	}
	c.processes = c.layout.processes(d.requests, d.groups, d.x)
	if settings.Relative != nil {
		if c.sizes[relativeSize], err = settings.Relative.resolve(key+".relative", Uniform(d.prefixed("discrepancy"), 0, 0.5)); err != nil {
			return c, err
		}
	}
	if settings.GP != nil {
		err = c.addProcess(d, key+".gp", *settings.GP)
	}
	return c, err
}

// prefixed returns the default name of one of this system's sizes.
func (d *Data) prefixed(name string) string {
	if d.system == "" {
		return name
	}
	return d.system + "_" + name
}

func (d *Data) noiseParameter(noise *Amount) (Parameter, error) {
	switch {
	case noise == nil:
		return Parameter{Fixed: new(0.0)}, nil
	case noise.Fixed == nil && noise.Range == nil:
		return Parameter{}, fault.Setting("data.noise", "the noise needs a range, in the data's units").WithFix("Write noise: {range: [0.01, 1]}.")
	}
	return noise.resolve("data.noise", Parameter{Name: d.prefixed("noise")})
}

// The default ranges of a length. Experiments may share an error that is all but constant, and
// a process that could not be so smooth would have to be small, and would hide that error.
var ownLengths, sharedLengths = []float64{0.1, 2}, []float64{0.1, 30}

// resolved returns the shortest length that a control's settings can tell, as a share of their span: twice their smallest gap, but at most
// their widest. All shorter ones fit alike, so the prior alone would decide how much of the amplitude reaches predictions between the settings.
func resolved(axis design.Range, settings []float64) float64 {
	u := lists.SortedSet(lists.Map(settings, axis.ToUnit))
	if len(u) < 3 { // two settings show nothing of smoothness
		return 0
	}
	gaps := floats.SubTo(make([]float64, len(u)-1), u[1:], u[:len(u)-1])
	return min(2*slices.Min(gaps), slices.Max(gaps))
}

func (c *discrepancy) addProcess(d *Data, key string, gp GaussianProcess) (err error) {
	if c.absolute = gp.Absolute; gp.Absolute && (gp.Amplitude == nil || gp.Amplitude.Fixed == nil && gp.Amplitude.Range == nil) {
		return fault.Setting(key+".amplitude", "an absolute amplitude needs a value or a range, in the data's units")
	}
	if c.sizes[gpAmplitude], err = gp.Amplitude.resolve(key+".amplitude", Uniform(d.prefixed("gp_amplitude"), 0, 0.5)); err != nil {
		return err
	}
	controls := lists.Map(d.requests.Controls, func(c Control) string { return c.Name })
	for _, name := range slices.Sorted(maps.Keys(gp.Lengths)) {
		if !slices.Contains(controls, name) {
			return fault.Setting(key+".lengths."+name, "%s is not a control", name).WithFix("Name a parameter that has control: true. The length in x is `length`.")
		}
	}
	for j := range 1 + len(controls) {
		setting, own, length := gp.Length, key+".length", Parameter{Name: d.prefixed("gp_length"), Range: ownLengths, Scale: "log"}
		if j > 0 {
			setting, own, length.Name = gp.Lengths[controls[j-1]], key+".lengths."+controls[j-1], length.Name+"_"+controls[j-1]
		}
		if c.layout.shared() {
			if length.Range = sharedLengths; j > 0 {
				length.Range = []float64{max(sharedLengths[0], resolved(c.layout.controls[j-1], d.requests.Controls[j-1].Values)), sharedLengths[1]}
			}
			if setting == nil && !c.varies(j) { // the data say nothing of it
				setting = &Amount{Fixed: new(1.0)}
			}
		}
		if c.sizes[gpLength+j], err = setting.resolve(own, length); err != nil {
			return err
		}
		if c.sizes[gpLength+j].Axis().Low == 0 {
			return fault.Setting(own, "the length must stay above 0")
		}
	}
	c.placeGrids(gridNodes)
	return c.checkRows(d, key)
}

// subset returns the discrepancy of some rows, given in increasing order.
func (c discrepancy) subset(keep []int) discrepancy {
	all, gridded := c.processes, c.gridded()
	c.processes, c.reference = nil, lists.Pick(c.reference, keep)
	for _, p := range all {
		if kept := lists.Among(p.rows, keep); kept != nil {
			p.rows, p.points = kept, lists.Pick(p.points, lists.Among(lists.Pick(keep, kept), p.rows))
			c.processes = append(c.processes, p)
		}
	}
	if gridded {
		c.placeGrids(gridNodes)
	}
	return c
}

func (c *discrepancy) noiseSize() int          { return len(c.sizes) - 1 }
func (c *discrepancy) present(which int) bool  { return c.sizes[which].Axis().High > 0 }
func (c *discrepancy) isLength(which int) bool { return which >= gpLength && which < c.noiseSize() }

// relative reports whether the covariance depends on η.
func (c *discrepancy) relative() bool {
	return c.present(relativeSize) || c.present(gpAmplitude) && !c.absolute
}

// inferred returns the sizes that are not fixed.
func (c *discrepancy) inferred() []Parameter {
	return slices.DeleteFunc(slices.Clone(c.sizes), func(p Parameter) bool { return p.Fixed != nil })
}

// values returns all the sizes, given the inferred ones.
func (c *discrepancy) values(inferred []float64) []float64 {
	all := make([]float64, len(c.sizes))
	for i, p := range c.sizes {
		if p.Fixed != nil {
			all[i] = *p.Fixed
		} else {
			all[i], inferred = inferred[0], inferred[1:]
		}
	}
	return all
}

// typical returns the middle of each inferred size's range. That of the noise is geometric, since its range may be generous.
func (c *discrepancy) typical() (middle []float64) {
	for which, p := range c.sizes {
		axis := p.Axis()
		if which == c.noiseSize() {
			axis.Low, axis.Log = max(axis.Low, axis.High/1000), true
		}
		if p.Fixed == nil {
			middle = append(middle, axis.FromUnit(0.5))
		}
	}
	return middle
}

// noise returns σ, given the inferred sizes.
func (d *Data) noise(inferred []float64) float64 {
	return d.discrepancy.values(inferred)[d.discrepancy.noiseSize()]
}

// scales returns s for some predictions.
func (c *discrepancy) scales(eta []float64) []float64 {
	if c.absolute {
		return slices.Repeat([]float64{1}, len(eta))
	}
	return eta
}

// covariance returns the measurements' errors plus the discrepancy, given the values of the inferred sizes.
func (d *Data) covariance(inferred []float64) covariance.Matrix {
	sizes := d.discrepancy.values(inferred)
	return d.withoutProcesses(sizes).Plus(d.discrepancy.processCovariance(sizes))
}

// withoutProcesses returns the covariance but for the Gaussian processes, given all the sizes.
func (d *Data) withoutProcesses(sizes []float64) covariance.Matrix {
	c := &d.discrepancy
	variances := slices.Repeat([]float64{sizes[c.noiseSize()] * sizes[c.noiseSize()]}, len(d.values))
	addRelative(variances, c.processes, sizes[relativeSize], c.reference)
	return d.errors.Plus(covariance.Matrix{Diagonal: variances})
}

// addRelative adds r² η² to the variances of the rows that have a discrepancy.
func addRelative(variances []float64, processes []discrepancyProcess, r float64, eta []float64) {
	for _, p := range processes {
		for _, i := range p.rows {
			variances[i] += (r * eta[i]) * (r * eta[i])
		}
	}
}

// ranges returns those of the inferred sizes, given the measurements' errors.
func (c *discrepancy) ranges(errors covariance.Matrix) (ranges []likelihood.Size) {
	if len(c.inferred()) == 0 {
		return nil
	}
	// Data without any error of their own are given a trace of the noise.
	noise := c.sizes[c.noiseSize()].Axis()
	least := max(noise.Low/4, noise.High*1e-6)
	independent := errors.Plus(covariance.Matrix{Diagonal: slices.Repeat([]float64{least * least}, len(c.reference))}).Independent()
	for which, p := range c.sizes {
		if p.Fixed == nil {
			size := likelihood.Size{Low: p.Axis().Low, High: p.Axis().High}
			if !c.isLength(which) {
				size.Crossover = min(c.crossover(which, independent), size.High)
			}
			ranges = append(ranges, size)
		}
	}
	return ranges
}

// crossover returns the noise, relative size or amplitude below which
// that part is smaller than the measurements' errors in every direction.
func (c *discrepancy) crossover(which int, independent []float64) float64 {
	if which == c.noiseSize() {
		return math.Sqrt(slices.Min(independent))
	}
	largest, scales := 0.0, c.scales(c.reference)
	for _, p := range c.processes {
		sum := 0.0
		for _, i := range p.rows {
			if which == relativeSize {
				sum = max(sum, c.reference[i]*c.reference[i]/independent[i])
			} else {
				sum += scales[i] * scales[i] / independent[i]
			}
		}
		largest = max(largest, sum)
	}
	return 1 / math.Sqrt(largest)
}

// shared describes gridded processes to a likelihood.
func (d *Data) shared() likelihood.Shared {
	c, ranges := &d.discrepancy, d.discrepancy.ranges(d.errors)
	typical, inferred, rest := c.values(c.typical()), 0, []int{}
	s := likelihood.Shared{Fixed: typical[gpAmplitude:c.noiseSize()]}
	for _, p := range c.processes {
		s.Processes = append(s.Processes, p.grid.Scaled(c.scales(c.reference)))
	}
	for which, p := range c.sizes {
		place := -1
		if p.Fixed == nil {
			place, inferred = inferred, inferred+1
		}
		if which == gpAmplitude || c.isLength(which) {
			s.Places = append(s.Places, place)
		} else if place >= 0 {
			s.RestPlaces, s.RestRanges, rest = append(s.RestPlaces, place), append(s.RestRanges, ranges[place]), append(rest, which)
		}
	}
	s.Rest = func(values []float64) covariance.Matrix {
		sizes := slices.Clone(typical)
		for a, which := range rest {
			sizes[which] = values[a]
		}
		return d.withoutProcesses(sizes)
	}
	return s
}
