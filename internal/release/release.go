// Package release names the build.
package release

import "runtime/debug"

// name is the tag or commit. The Makefile, goreleaser and the Dockerfile have the linker set it.
var name string

// Name falls back on Go's own stamp, which is missing outside a clone and with -buildvcs=false.
func Name() string {
	if name != "" {
		return name
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "development build"
}
