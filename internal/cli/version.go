package cli

import (
	"fmt"
	"runtime"

	"anlyond/internal/release"
	"anlyond/migrations"
)

// version names the schema too, because the changelog goes by it, and even a build that knows no commit knows that.
func version() string {
	return fmt.Sprintf("anlyond %s (schema %d, %s, %s/%s)", release.Name(), migrations.Latest(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
