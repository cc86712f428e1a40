package campaign

import "github.com/emucal/emucal/simulator"

// Collect is what a campaign would return, had its runs given these outputs or
// failed with these errors. Rows that do not line up are refused by the check, if
// there is one, and atNeeded is that of a [Campaign].
func Collect(outputs []simulator.Output, failures []error, needed []string, atNeeded bool, rows *simulator.RowCheck) (*Results, error) {
	records, layouts := make([]*record, len(outputs)), map[string]*layout{}
	for i, output := range outputs {
		r := &record{}
		if failures[i] != nil {
			r.Failure, output = failures[i].Error(), simulator.Output{}
		}
		if r.set(identity{}, nil, output.Compact(needed)); layouts[r.layout.ID] == nil {
			layouts[r.layout.ID] = r.layout
		}
		if records[i], r.layout = r, layouts[r.layout.ID]; r.defect(needed) == "" {
			if err := rows.Add(r.output()); err != nil {
				return nil, err
			}
		}
	}
	results := regrid(records, needed, atNeeded).assemble(1)
	for i := 0; results.Values == nil && i < len(records); i++ {
		results.Failures = append(results.Failures, Failure{Point: i, Reason: records[i].defect(needed)})
	}
	return results, nil
}
