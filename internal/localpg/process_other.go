//go:build !linux

package localpg

import "syscall"

// dieWithParent has no means here. The next start stops what was left running.
func dieWithParent(*syscall.SysProcAttr) {}
