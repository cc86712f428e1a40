package emulator

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// level is one simulator with its emulator. The main one has the number 0, and its relatives count from 1.
type level struct {
	number int
	runs   Runs
	model  *Model
}

// learn returns the level's emulator with what the lower levels add to it, and the part that was tried with each.
// An observable follows the most helpful of those that have it.
func (l level) learn(ctx context.Context, lower []*level, o Options) (*Model, []*part, error) {
	t := newTarget(l, o)
	var tried, parts []*part
	for _, relative := range lower {
		p, err := t.try(ctx, relative, t.varying)
		if err != nil {
			return nil, nil, err
		} else if p != nil {
			tried = append(tried, p)
		}
	}
	slices.SortStableFunc(tried, func(a, b *part) int { return cmp.Compare(a.ratio, b.ratio) })

	transforms, open, rest := slices.Clone(l.model.basis.Transforms), t.varying, t.varying
	for _, p := range tried {
		if t.helps(p) && !lists.ContainsAll(open, p.columns) {
			var err error
			if p, err = t.try(ctx, p.relative, open); err != nil {
				return nil, nil, err
			}
		}
		if !t.helps(p) {
			continue
		}
		parts, open, rest = append(parts, p), lists.Without(open, p.columns), lists.Without(rest, p.columns)
		for _, places := range l.runs.curves() { // a curve has one transform, and so one relative
			if k := slices.IndexFunc(p.columns, func(j int) bool { return slices.Contains(places, j) }); k >= 0 {
				open = lists.Without(open, places)
				for _, j := range places {
					transforms[j] = p.transforms[k]
				}
			}
		}
		for k, j := range p.columns {
			transforms[j] = p.transforms[k]
		}
	}
	if parts == nil {
		return l.model, tried, nil
	}
	if len(rest) > 0 {
		p, err := t.fit(ctx, nil, rest, lists.Pick(transforms, rest))
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, p)
	}
	model, err := t.assemble(ctx, parts, transforms)
	return model, tried, err
}

// helps reports whether a part gains more than chance would on so few runs.
func (t *target) helps(p *part) bool {
	return p != nil && p.ratio < min(helpfulRatio, math.Exp(-chanceHelp/float64(t.count()-1)))
}

// assemble joins the parts into one model.
func (t *target) assemble(ctx context.Context, parts []*part, transforms []Transform) (*Model, error) {
	r, err := (&contest{runs: t.runs, options: t.options, pca: t.model}).reduction(ctx, transforms, t.model.info.WildRuns)
	if err != nil {
		return nil, err
	}
	n, m := t.used.Y.Dims()
	f := &related{space: t.runs.Space, basis: r.emptyBasis(), means: mat.NewDense(n, m, nil), variances: mat.NewDense(n, m, nil)}
	b := &f.basis
	b.Low, b.High, b.Residual = slices.Clone(b.Low), slices.Clone(b.High), make([]float64, m)
	constants, _ := transformed(transforms, t.used.Y, nil) // right for the observables of no part
	f.means.Copy(constants)
	b.Centre = constants.RawRowView(0)

	var vectors, dropped, points [][]float64
	for _, p := range parts {
		widen := func(row []float64) []float64 {
			whole := make([]float64, m)
			for k, j := range p.columns {
				whole[j] = row[k]
			}
			return whole
		}
		f.blocks = append(f.blocks, p.blocks...)
		vectors, dropped = append(vectors, lists.Map(p.vectors, widen)...), append(dropped, lists.Map(p.dropped, widen)...)
		for k, j := range p.columns {
			b.Centre[j], b.Residual[j] = p.centre[k], p.residual[k]
			f.means.SetCol(j, mat.Col(nil, k, p.means))
			f.variances.SetCol(j, mat.Col(nil, k, p.variances))
		}
		if p.relative != nil {
			points = append(points, t.explored(p.relative)...)
		}
	}
	if b.Vectors, f.explored = linalg.Stack(vectors), linalg.Stack(points); dropped != nil {
		b.Dropped = linalg.Stack(dropped)
	}
	f.bind()
	// So few runs do not show how far the observables range. The predictions at the relatives' runs do.
	predicted, _ := b.moments(ComponentsAt(f, f.space.FromUnit(f.explored)))
	for j, transform := range transforms {
		column := mat.Col(nil, j, predicted)
		if low := transform.Invert(floats.Min(column)); low > 0 || transform == Identity {
			b.Low[j] = min(b.Low[j], low)
		}
		b.High[j] = max(b.High[j], transform.Invert(floats.Max(column)))
	}

	info := r.about.Info
	info.Family, info.Components, info.Explained, info.DroppedInflation, info.Choices = relatedName, len(vectors), nil, 1, nil
	info.choose("transform: %s", tally(lists.Map(transforms, Transform.String)))
	model := newModel(f, r, t.model.options, info)
	model.validation = sync.OnceValue(func() Validation { return model.leaveOneOut(t.used) })
	return model, nil
}

// explored returns the points at which a relative has been run, in the target's unit
// coordinates. A parameter that the relative lacks takes the target's own values in turn.
func (t *target) explored(relative *level) [][]float64 {
	own := linalg.Above(linalg.PickRows(relative.model.Design(), relative.model.reduction.about.Used), relative.model.RelatedDesign())
	places := lists.Places(t.runs.Space.Names())
	return lists.Generate(linalg.Rows(own), func(i int) []float64 {
		point := slices.Clone(t.unit.RawRowView(i % t.count()))
		for k, p := range relative.runs.Space {
			point[places[p.Name]] = own.At(i, k)
		}
		return point
	})
}
