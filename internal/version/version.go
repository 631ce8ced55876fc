// Package version says which build of Evenkeel is running.
package version

// Version is set by the linker.
var Version = "devel"
