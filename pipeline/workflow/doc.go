// Package workflow reads emucal.yaml, the file that describes an analysis.
//
// Each section's type belongs to the package that uses it; this package puts
// them together, refuses what no section knows, and gives every mistake its file
// and line. It opens no other file than a table of parameters.
package workflow
