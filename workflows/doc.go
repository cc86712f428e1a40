// Package workflows writes workflows for a user to start from: one of the
// examples in this folder, or one made for a folder of JETSCAPE tables.
package workflows
