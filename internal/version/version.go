// Package version tells which emucal a program holds.
package version

import "runtime/debug"

// version is set by the linker in release archives.
var version string

// String returns the version of emucal in this program.
func String() string {
	const module = "github.com/emucal/emucal"
	info, ok := debug.ReadBuildInfo()
	if version != "" || !ok {
		return version
	}
	for _, m := range info.Deps {
		if m.Path == module {
			return m.Version
		}
	}
	return info.Main.Version
}
