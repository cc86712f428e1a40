package emulator

import (
	"context"
	"slices"

	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/lists"
)

// Screening is what the runs alone say about how to emulate them. It is plain
// data, which JSON keeps to the bit, and equal screenings of the same runs give
// equal emulators. So it can key a cache.
type Screening struct {
	// Transforms has one entry per observable. Chosen says that they come from
	// `transform: auto`, so that the data may veto them.
	Transforms []Transform `json:"transforms"`
	Chosen     bool        `json:"chosen"`
	// Essential lists the observables that cannot be emulated without their transform, whatever the data.
	Essential []int `json:"essential,omitempty"`
	// Overruled lists those of them whose measurements would have vetoed it.
	Overruled []int `json:"overruled,omitempty"`
	// Outliers are the runs to leave out, counted from 0. Those BeyondThreshold are as odd, and stay.
	Outliers        []int `json:"outliers"`
	BeyondThreshold []int `json:"beyond_threshold,omitempty"`
	// Shared has the hyperparameters of the rough process that judged both, if one was needed.
	Shared gp.Hyperparameters `json:"shared"`
}

// Screen chooses the transforms that the runs prefer, and finds the outliers under them.
func Screen(ctx context.Context, runs Runs, o Options) (Screening, error) {
	t, err := newTrainingSet(runs, o)
	if err != nil {
		return Screening{}, err
	}
	o = o.filled()
	s := Screening{Transforms: slices.Repeat([]Transform{Identity}, len(runs.Observables)), Chosen: o.Transform == "auto"}
	if o.Transform == "log" {
		if s.Transforms, err = logTransforms(runs.Observables, t.y); err != nil {
			return Screening{}, err
		}
	}
	if o.textbook() && !s.Chosen && o.Wild == "keep" {
		return s, ctx.Err()
	}
	if s.Shared, err = fitShared(ctx, t.x, t.y); err != nil {
		return Screening{}, err
	}
	shared, err := newSharedGP(ctx, t.x, s.Shared)
	if err != nil {
		return Screening{}, err
	}
	if s.Chosen {
		s.Transforms = chooseTransforms(shared, t.y, t.errors, runs.curves())
	}
	if o.Wild == "drop" && ctx.Err() == nil {
		values, errors := transformed(s.Transforms, t.y, t.errors)
		if odd, threshold := findOutliers(shared, values, errors); threshold {
			s.BeyondThreshold = lists.Pick(t.runs, odd)
		} else {
			s.Outliers = lists.Map(odd, func(row int) int { return t.runs[row] })
		}
	}
	if s.Chosen && len(s.Outliers) > 0 { // they had a say in the first choice
		t.drop(s.Outliers)
		if shared, err = newSharedGP(ctx, t.x, s.Shared); err != nil {
			return Screening{}, err
		}
		s.Transforms = chooseTransforms(shared, t.y, t.errors, runs.curves())
	}
	if s.Chosen {
		s.Essential = essentialTransforms(shared, s.Transforms, t.y, runs.curves())
	}
	return s, ctx.Err()
}

// Veto returns the screening without the chosen transforms of the observables
// that are neither [Transformable] nor Essential. A nil list allows all of them.
func (s Screening) Veto(transformable []bool) Screening {
	s.Transforms = slices.Clone(s.Transforms)
	for j, allowed := range transformable {
		if _, essential := slices.BinarySearch(s.Essential, j); s.Chosen && !allowed && !essential {
			s.Transforms[j] = Identity
		} else if s.Chosen && !allowed {
			s.Overruled = append(slices.Clip(s.Overruled), j)
		}
	}
	return s
}
