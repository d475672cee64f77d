package egress

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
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
	return g.check(target.Addr())
}

// CheckHost refuses a host that is plainly out of reach. It looks no name up,
// since only the answer at the time of a call counts.
func (c *Client) CheckHost(host string) error {
	if _, ok := c.routed[host]; ok {
		return nil
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return c.guard.check(ip)
	}
	return nil
}

func (g guard) check(ip netip.Addr) error {
	ip = ip.Unmap()
	// Link-local addresses serve cloud machines' own credentials, so no setting opens them.
	opened := !ip.IsLinkLocalUnicast() && slices.ContainsFunc(g.allowed, func(p netip.Prefix) bool { return p.Contains(ip) })
	if !opened && g.public.SafeAddr(ip) != nil {
		return errPrivateAddress
	}
	return nil
}
