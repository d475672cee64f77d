package egress

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

// A Route sends one host's calls to a stand-in or proxy, as curl's --connect-to does.
type Route struct {
	host, scheme, address string
}

// ParseRoute reads "api.resend.com=http://127.0.0.1:9001".
func ParseRoute(text string) (Route, error) {
	host, target, _ := strings.Cut(text, "=")
	host = strings.ToLower(strings.TrimSpace(host))
	to, err := url.Parse(strings.TrimSpace(target))
	if err != nil || host == "" || strings.ContainsAny(host, ":/ ") || to.Hostname() == "" || to.User != nil ||
		(to.Scheme != "http" && to.Scheme != "https") || strings.Trim(to.RequestURI(), "/") != "" {
		return Route{}, fmt.Errorf("%q is not a route: write it as api.resend.com=http://127.0.0.1:9001, with no path", text)
	}
	port := to.Port()
	if port == "" {
		port = to.Scheme
	}
	return Route{host: host, scheme: to.Scheme, address: net.JoinHostPort(to.Hostname(), port)}, nil
}
