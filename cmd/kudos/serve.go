package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/api"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	// catchUpWait is given to the backlog at start and stop, so that a restart is seldom noticed.
	catchUpWait = 2 * time.Second
)

type serveCommand struct {
	Listen string   `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen. Beyond loopback it needs --keys."`
	Kinds  []string `default:"like" help:"The kinds of reaction; the first is the default."`
	Spaces []string `help:"Allow only these spaces."`
	Role   string   `default:"all" enum:"all,api,applier" help:"all, api or applier. A role other than all needs --nats."`

	storageFlags
	LogMaxBytes byteSize `default:"1GiB" placeholder:"SIZE" help:"Size of the log. While it is full, writes get a 503."`
	ReplaceLog  bool     `help:"Create a new log for a store whose log is lost."`

	Keys           string  `placeholder:"FILE" help:"Require the keys in this file; see kudos keys add."`
	RateLimit      float64 `placeholder:"N" help:"Requests a second that each key may make on this node."`
	TLSCert        string  `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this certificate."`
	TLSKey         string  `name:"tls-key" placeholder:"FILE" help:"The certificate's key."`
	MaxConnections int64   `default:"10000" help:"Further connections are closed at once."`

	AuditEvery      time.Duration `default:"24h" help:"Time between audits; 0 for none unless asked."`
	EraseGrace      time.Duration `default:"24h" help:"Time before an audit drops an erased user's last traces. Keep it far above any pause of a node."`
	RetryAttempts   int           `default:"8" help:"Attempts at a failed write before it goes to the failure stream."`
	ChangesMaxAge   time.Duration `default:"168h" help:"How long the change feed keeps a change."`
	ChangesMaxBytes byteSize      `default:"1GiB" placeholder:"SIZE" help:"Size of the change feed, past which it drops its oldest."`

	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

func (*serveCommand) Help() string {
	return `With no flags it needs nothing else: the log, the store and the cache are embedded.

Examples:

	kudos serve
	kudos serve --kinds like,love,laugh --data /var/lib/kudos
	kudos serve --listen :8080 --keys keys.json --hbase zk:2181 --redis redis://cache --nats nats://log`
}

// byteSize is a size such as 1048576, 500MB or 2GiB.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	const least, most = 4 << 10, 1 << 48
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n < least || n > most {
		return fmt.Errorf("%q is not a size from 4KiB to 256TiB", text)
	}
	*s = byteSize(n)
	return nil
}

func (c *serveCommand) check() error {
	_, _, addressErr := net.SplitHostPort(c.Listen)
	switch {
	case addressErr != nil:
		return usagef("--listen takes HOST:PORT, such as 127.0.0.1:8080: %w", addressErr)
	case c.Keys == "" && !api.IsLoopback(c.Listen):
		return usagef("--listen %s reaches beyond this machine, which needs --keys; make one with `kudos keys add NAME --keys FILE --scope write`", c.Listen)
	case c.Role != "all" && c.NATS == "":
		return usagef("--role %s needs --nats, --hbase and --redis", c.Role)
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return usagef("--tls-cert and --tls-key go together")
	case c.RateLimit < 0 || c.RateLimit > 0 && c.Keys == "":
		return usagef("--rate-limit is a positive rate for each key, so it needs --keys")
	case c.MaxConnections < 1 || c.RetryAttempts < 1:
		return usagef("--max-connections and --retry-attempts must be at least 1")
	case c.AuditEvery < 0 || c.EraseGrace < 0 || c.ChangesMaxAge < time.Second:
		return usagef("--audit-every and --erase-grace cannot be negative, and --changes-max-age is at least 1s")
	case len(c.Kinds) == 0 || len(c.Kinds) > like.MaxKinds:
		return usagef("--kinds takes 1 to %d kinds", like.MaxKinds)
	}
	for i, given := range c.Kinds {
		kind := like.NormalKind(strings.TrimSpace(given))
		if kind == "" || len(kind) > like.MaxKindBytes || !utf8.ValidString(given) || strings.ContainsFunc(kind, unicode.IsControl) {
			return usagef("--kinds: %q must be 1 to %d bytes of text", given, like.MaxKindBytes)
		}
		if slices.Contains(c.Kinds[:i], kind) {
			return usagef("--kinds names %q twice; letter case and emoji style do not tell kinds apart", kind)
		}
		c.Kinds[i] = kind
	}
	for _, space := range c.Spaces {
		if err := like.CheckSpace(space); err != nil {
			return usagef("--spaces: %w", err)
		}
	}
	if len(c.Spaces) == 0 {
		c.Spaces = nil
	}
	return c.storageFlags.check()
}

func (c *serveCommand) Run(ctx context.Context) (err error) {
	if err := c.check(); err != nil {
		return err
	}
	c.startLogging()

	server := api.Server{MaxConnections: c.MaxConnections}
	config := api.Config{Version: version(), ApplierOnly: c.Role == "applier"}
	if server.TLS, config.Keys, err = c.credentials(); err != nil {
		return err
	}
	n, err := openNode(ctx, c)
	if err != nil {
		return ignoreInterrupt(ctx, err)
	}
	defer func() { err = errors.Join(err, n.undo.run()) }()
	n.background(paceCollector)
	if config.Keys != nil {
		n.background(config.Keys.Run)
	}
	if c.Role != "api" {
		n.startAppliers()
	}
	c.catchUp(n)
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another --listen", err)
	}
	defer c.catchUp(n)
	config.Service = &n.Service
	server.Handler, server.Refused = api.New(config), n.Metrics.RefusedConnections
	c.greet(listener.Addr())
	return server.Serve(ctx, listener)
}

func ignoreInterrupt(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (c *serveCommand) startLogging() {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, options)
	if c.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, options)
	}
	slog.SetDefault(slog.New(handler))
}

func (c *serveCommand) credentials() (secure *tls.Config, keys *access.Keys, err error) {
	if c.TLSCert != "" {
		certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return nil, nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	if c.Keys != "" {
		keys, err = access.Load(c.Keys, c.RateLimit, slog.Default())
	}
	return secure, keys, err
}

// catchUp gives an embedded log's only applier a moment. Whatever is left is safe in the log.
func (c *serveCommand) catchUp(n *node) {
	if c.NATS == "" {
		ctx, cancel := context.WithTimeout(context.Background(), catchUpWait)
		defer cancel()
		_ = n.Log.AwaitAcknowledged(ctx)
	}
}

func (c *serveCommand) greet(address net.Addr) {
	url, space, key := "http://"+address.String(), "posts", ""
	if c.TLSCert != "" {
		url = "https://" + address.String()
	}
	if c.Spaces != nil {
		space = c.Spaces[0]
	}
	if c.Keys != "" {
		key = ` -H "Authorization: Bearer $KUDOS_KEY"`
	}
	fmt.Println("Kudos is listening on", url)
	if c.Role != "applier" {
		fmt.Printf("Try:     curl -X PUT%s '%s/v1/spaces/%s/items/42/likes/alice?wait=true'\nConsole: %s/console/\n", key, url, space, url)
	}
}
