package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"anlyond/migrations"
)

// release is the tag or commit. The Makefile, goreleaser and the Dockerfile have the linker set it.
var release string

// version names the schema too, because the changelog goes by it, and even a build that knows no commit knows that.
func version() string {
	return fmt.Sprintf("anlyond %s (schema %d, %s, %s/%s)",
		cmp.Or(release, stampedByGo(), "development build"), migrations.Latest(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// stampedByGo is empty outside a clone, and with -buildvcs=false.
func stampedByGo() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return ""
}
