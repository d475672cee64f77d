package egress

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"

	"code.dny.dev/ssrf"
)

var errPrivateAddress = errors.New("the host's address is not public, and ANLYON_EGRESS_ALLOW does not allow it")

// A guard refuses addresses that are not public. It runs as each socket
// connects, after name resolution, so a DNS answer cannot slip past it.
type guard struct {
	public  *ssrf.Guardian
	allowed []netip.Prefix
}

func newGuard(allowed []netip.Prefix) guard { return guard{public: ssrf.New(), allowed: allowed} }

func (g guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	ip := target.Addr().Unmap()
	// Link-local addresses serve cloud machines' own credentials, so no setting opens them.
	opened := !ip.IsLinkLocalUnicast() && slices.ContainsFunc(g.allowed, func(p netip.Prefix) bool { return p.Contains(ip) })
	if !opened && g.public.SafeAddr(ip) != nil {
		return errPrivateAddress
	}
	return nil
}
