package cli

import (
	"fmt"
	"net/netip"

	"anlyond/internal/egress"
)

// egressFlags say where calls may go.
type egressFlags struct {
	ConnectTo   []string `env:"ANLYON_CONNECT_TO" placeholder:"HOST=URL" help:"Send a host's calls to a stand-in or proxy."`
	EgressAllow []string `env:"ANLYON_EGRESS_ALLOW" placeholder:"CIDR" help:"Private networks that calls may reach."`
}

func (f egressFlags) parse() (routes []egress.Route, allowed []netip.Prefix, err error) {
	for _, text := range entries(f.ConnectTo) {
		route, err := egress.ParseRoute(text)
		if err != nil {
			return nil, nil, fmt.Errorf("ANLYON_CONNECT_TO: %w", err)
		}
		routes = append(routes, route)
	}
	for _, text := range entries(f.EgressAllow) {
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, nil, fmt.Errorf("ANLYON_EGRESS_ALLOW: %q is not a network: write it as 10.1.0.0/16, or 10.1.2.3/32 for one address", text)
		}
		allowed = append(allowed, network)
	}
	return routes, allowed, nil
}
