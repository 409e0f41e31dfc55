package redis_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/kudos-kv/kudos/pkg/cache/cachetest"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

const (
	password        = "s3cret/p@ss"
	escapedPassword = "s3cret%2Fp%40ss"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site starts servers that want a password and, if it has a certificate, TLS.
type site struct {
	testing.TB
	certFile, keyFile string
	tls               *tls.Config
}

func plainSite(t testing.TB) *site { return &site{TB: t} }

func tlsSite(t testing.TB) *site {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"redis.test"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "redis.test"
	der := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	return &site{
		TB: t, tls: &tls.Config{RootCAs: roots},
		certFile: save("CERTIFICATE", der), keyFile: save("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
	}
}

func (s *site) url(topology, rest string) string {
	scheme := "redis"
	if s.tls != nil {
		scheme = "rediss"
	}
	return scheme + topology + "://:" + escapedPassword + "@" + rest
}

func (s *site) args(more ...string) []string {
	args := []string{"--requirepass", password}
	if s.tls != nil {
		args = append(args, "--port", "0", "--tls-port", stack.PortArg, "--tls-auth-clients", "no", "--tls-replication", "yes",
			"--tls-cert-file", s.certFile, "--tls-key-file", s.keyFile, "--tls-ca-cert-file", s.certFile)
	}
	return append(args, more...)
}

// A server comes with a client, for what an operator would do to it.
type server struct {
	*stack.Redis
	admin *goredis.Client
}

func (s *site) server(r *stack.Redis) server {
	admin := goredis.NewClient(&goredis.Options{Addr: r.Addr, Password: password, TLSConfig: s.tls, ReadTimeout: time.Minute})
	s.Cleanup(func() { admin.Close() })
	return server{r, admin}
}

func (s *site) single(args ...string) server {
	return s.server(stacktest.Redis(s, s.args(append(args, "--masterauth", password, "--repl-diskless-sync-delay", "0")...)...))
}

func (s server) do(t testing.TB, args ...any) any {
	t.Helper()
	reply, err := s.admin.Do(t.Context(), args...).Result()
	if err != nil {
		t.Fatalf("%v: %v", args, err)
	}
	return reply
}

func (s server) await(t testing.TB, want string, args ...any) {
	t.Helper()
	cachetest.Eventually(t, fmt.Sprint(args, " shows ", want), func() bool {
		return strings.Contains(fmt.Sprint(s.admin.Do(t.Context(), args...).Val()), want)
	})
}

// sentinel watches a master as "main".
func (s *site) sentinel(master server) (sentinel server, url string) {
	lines := []string{
		fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", master.Port), "sentinel auth-pass main " + password,
		"sentinel down-after-milliseconds main 60000", "requirepass " + password,
	}
	tlsPort := must(stack.FreePort())
	if s.tls != nil {
		lines = append(lines, fmt.Sprint("tls-port ", tlsPort), "tls-auth-clients no", "tls-replication yes",
			"tls-cert-file "+s.certFile, "tls-key-file "+s.keyFile, "tls-ca-cert-file "+s.certFile)
	}
	r := stacktest.Sentinel(s, lines...)
	if s.tls != nil {
		r.Addr = fmt.Sprint("127.0.0.1:", tlsPort)
	}
	sentinel = s.server(r)
	return sentinel, s.url("+sentinel", sentinel.Addr+"/main?sentinel_password="+escapedPassword)
}

func (s *site) cluster() (masters []server, url string) {
	const size, slots = 3, 16384
	for i := range size {
		args := []string{"--cluster-enabled", "yes"}
		if s.tls != nil {
			args = append(args, "--tls-cluster", "yes")
		}
		m := s.single(args...)
		m.do(s, "cluster", "addslotsrange", i*slots/size, (i+1)*slots/size-1)
		m.do(s, "cluster", "set-config-epoch", i+1)
		for _, other := range masters {
			m.meet(s, other)
		}
		masters = append(masters, m)
	}
	for _, m := range masters {
		m.await(s, "cluster_state:ok", "cluster", "info")
	}
	return masters, s.url("+cluster", masters[0].Addr+"?addr="+masters[1].Addr)
}

func (s server) meet(t testing.TB, other server) {
	bus := must(other.admin.ConfigGet(t.Context(), "cluster-port").Result())["cluster-port"]
	s.do(t, "cluster", "meet", "127.0.0.1", other.Port, bus)
}
