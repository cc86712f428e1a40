// Package plugins is the kit for writing a simulator plugin in Go: describe a
// [Model] and hand it to [Serve] from main. A workflow then names the program
// under `simulator: {plugin: [./my-plugin]}`.
//
// A plugin is started once for each run that may go on at a time and is kept for
// the whole campaign, so costly set-up is paid once. The folder python holds the
// same kit for Python, protocol the wire format, and builtin the bundled models.
package plugins
