// Command anlyond stands between AI agents and the APIs that they act on.
package main

import (
	"os"

	"anlyond/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
