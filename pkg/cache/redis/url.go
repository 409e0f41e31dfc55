package redis

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// A topology is a way to run Redis, named as INFO names it.
type topology string

const (
	standalone topology = "standalone"
	sentinel   topology = "sentinel"
	cluster    topology = "cluster"
)

const (
	defaultTimeout = 500 * time.Millisecond
	escapeAdvice   = "percent-encode any @ : / ? # or % in a password"
)

// A target is what a URL says.
type target struct {
	topology topology
	timeout  time.Duration // for one round trip of reads
	options  goredis.UniversalOptions
}

// parseURL never quotes any part of the URL in an error: in a malformed one, any part may be the
// password. That rules out the parsers of go-redis, which also take options, such as reading from
// replicas, that would break the tier's promises.
func parseURL(raw, caFile string) (*target, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.Contains(raw, "#") || strings.Contains(u.Path, "@") {
		return nil, errors.New("it is not of the form redis://[USER:PASSWORD@]HOST[:PORT]; " + escapeAdvice)
	}
	t := &target{timeout: defaultTimeout}
	if err := t.setScheme(u.Scheme, caFile); err != nil {
		return nil, err
	}
	t.options.Username = u.User.Username()
	t.options.Password, _ = u.User.Password()
	port := "6379"
	if t.topology == sentinel {
		port = "26379"
	}
	t.options.Addrs = []string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))}
	if err := t.setPath(strings.Trim(u.Path, "/")); err != nil {
		return nil, err
	}
	return t, t.setQuery(u.RawQuery)
}

func (t *target) setScheme(scheme, caFile string) (err error) {
	switch scheme {
	case "redis", "rediss":
		t.topology = standalone
	case "redis+sentinel", "rediss+sentinel":
		t.topology = sentinel
	case "redis+cluster", "rediss+cluster":
		t.topology, t.options.IsClusterMode = cluster, true
	default:
		return errors.New("it must start with redis://, redis+sentinel:// or redis+cluster://, or with rediss for TLS")
	}
	if strings.HasPrefix(scheme, "rediss") {
		t.options.TLSConfig, err = trust(caFile)
	} else if caFile != "" {
		err = errors.New("a CA file was given, but the URL does not ask for TLS; start it with rediss")
	}
	return err
}

// trust leaves ServerName empty, so that each server is checked against the name it is dialled by.
func trust(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", caFile)
	}
	return config, nil
}

func (t *target) setPath(path string) error {
	if t.topology == sentinel {
		if t.options.MasterName, path, _ = strings.Cut(path, "/"); t.options.MasterName == "" {
			return errors.New("it names no master; use redis+sentinel://HOST:PORT/MASTER")
		}
	}
	db, err := strconv.ParseUint(cmp.Or(path, "0"), 10, 16)
	switch {
	case err != nil:
		return errors.New("its path must be a database number, such as /0")
	case db != 0 && t.topology == cluster:
		return errors.New("a cluster has only database 0; remove the path")
	}
	t.options.DB = int(db)
	return nil
}

func (t *target) setQuery(raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return errors.New("its options are malformed; " + escapeAdvice)
	}
	for name, values := range query {
		for _, value := range values {
			if err := t.setOption(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *target) setOption(name, value string) (err error) {
	switch {
	case name == "timeout":
		if t.timeout, err = time.ParseDuration(value); err != nil || t.timeout <= 0 || t.timeout > time.Minute {
			return errors.New("timeout must be a duration of at most a minute, such as 500ms")
		}
	case name == "addr" && t.topology != standalone:
		if _, _, err := net.SplitHostPort(value); err != nil {
			return errors.New("addr must be HOST:PORT")
		}
		t.options.Addrs = append(t.options.Addrs, value)
	case name == "sentinel_username" && t.topology == sentinel:
		t.options.SentinelUsername = value
	case name == "sentinel_password" && t.topology == sentinel:
		t.options.SentinelPassword = value
	default:
		return errors.New("it has an unknown option; there are timeout, addr (Sentinel and Cluster), " +
			"and sentinel_username and sentinel_password (Sentinel)")
	}
	return nil
}
