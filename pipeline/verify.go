package pipeline

// FileCheck is what [Verify] found of one file.
type FileCheck struct {
	Name string
	// Err is nil if the file has its recorded checksum.
	Err error
}

// Verify checks every file in a results folder's manifest against its checksum.
func Verify(dir string) (files []FileCheck, err error) {
	folder, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range folder.Artifacts() {
		files = append(files, FileCheck{Name: name, Err: folder.Check(name)})
	}
	return append(files, verifyCampaigns(folder)...), nil
}
