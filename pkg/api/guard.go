package api

import (
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/kudos-kv/kudos/pkg/access"
)

// admit decides whether the caller may use the route at all.
func (c *call) admit(route *Route) error {
	if c.api.Keys == nil {
		return c.admitLocal(route)
	}
	if route.Scope == access.Open {
		return nil
	}
	scheme, secret, _ := strings.Cut(c.header("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		c.key = c.api.Keys.Find(strings.TrimSpace(secret))
	}
	switch {
	case c.key == nil:
		c.Header("WWW-Authenticate", "Bearer")
		return problemf(http.StatusUnauthorized, "unauthorized", "the key is missing or unknown; send `Authorization: Bearer KEY`")
	case c.key.Scope < route.Scope:
		return forbiddenf("this needs a key with the scope %s; this one has %s", route.Scope, c.key.Scope)
	case route.traits&allSpaces != 0 && !c.key.Unlimited():
		return forbiddenf("this needs a key that is not limited to spaces")
	}
	if ok, retryAfter := c.key.Take(); !ok {
		p := problemf(http.StatusTooManyRequests, "rate_limited", "this key is over its rate limit; slow down, or raise --rate-limit")
		p.retryAfter = retryAfter
		return p
	}
	return nil
}

// admitLocal keeps web pages away from a server that has no keys. A page could reach it with a
// cross-origin request, or under a name of its own that it points at loopback.
func (c *call) admitLocal(route *Route) error {
	host := c.Request.Host
	if !IsLoopback(host) {
		return forbiddenf("without --keys this server answers only to localhost, not to %.80q; see `kudos keys add`", host)
	}
	origin, site := c.header("Origin"), c.header("Sec-Fetch-Site")
	foreign := origin != "" && origin != "http://"+host && origin != "https://"+host || site == "cross-site" || site == "same-site"
	if foreign && (route.Scope != access.Open || c.header("Sec-Fetch-Mode") != "navigate") { // a link to the console is harmless
		return forbiddenf("without --keys this server refuses requests from other web pages; see `kudos keys add`")
	}
	return nil
}

// IsLoopback reports whether a host, with or without a port, names only this machine.
func IsLoopback(address string) bool {
	host := address
	if strings.LastIndexByte(address, ':') > strings.LastIndexByte(address, ']') {
		host, _, _ = net.SplitHostPort(address)
	}
	if strings.EqualFold(host, "localhost") {
		return true
	}
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && ip.IsLoopback()
}

// header takes a name in canonical form.
func (c *call) header(name string) string {
	if values := c.Request.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (c *call) allows(space string) bool { return c.key == nil || c.key.Allows(space) }

// checkSpace asks the key first, so that a limited one cannot learn which other spaces exist.
func (c *call) checkSpace(space string) error {
	if !c.allows(space) {
		return forbiddenf("this key may not use the space %.40q", space)
	}
	return c.service.CheckSpace(space)
}

func forbiddenf(format string, args ...any) error {
	return problemf(http.StatusForbidden, "forbidden", format, args...)
}

// recorded reports whether calls of the route are logged: those that operate the service, copy
// data out of it, or erase.
func (r *Route) recorded() bool {
	switch r.Operation {
	case "export", "backup", "getProfile", "eraseUser", "eraseItem":
		return true
	}
	return r.Scope == access.Admin && r.Method != http.MethodGet
}

func (c *call) keyName() string {
	if c.key == nil {
		return ""
	}
	return c.key.Name
}

// loggedPath keeps the id of an erased user out of the log, where it would outlive the erasure.
func (c *call) loggedPath(route *Route) string {
	if route.Operation == "eraseUser" {
		return route.Path
	}
	const most = 1 << 10
	path := c.Request.URL.EscapedPath()
	return path[:min(len(path), most)]
}
