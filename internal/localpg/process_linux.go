package localpg

import "syscall"

// dieWithParent asks for a fast shutdown if anlyond is killed.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGINT }
