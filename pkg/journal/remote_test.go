package journal

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

func serve(t *testing.T, options *server.Options) (srv *server.Server, monitor string) {
	options.Host, options.Port, options.HTTPHost, options.HTTPPort = "127.0.0.1", -1, "127.0.0.1", -1
	options.JetStream, options.StoreDir, options.NoSigs = true, t.TempDir(), true
	srv = must(server.NewServer(options))(t)
	srv.Start()
	t.Cleanup(srv.WaitForShutdown)
	t.Cleanup(srv.Shutdown)
	if !srv.ReadyForConnections(patience) {
		t.Fatal("NATS did not start")
	}
	return srv, "http://" + srv.MonitorAddr().String()
}

func TestAServerThatDoesNotSyncIsRefused(t *testing.T) {
	srv, monitor := serve(t, &server.Options{})
	if _, err := Dial(t.Context(), Remote{URL: srv.ClientURL(), Monitors: []string{monitor}}); err == nil || !strings.Contains(err.Error(), "sync_interval: always") {
		t.Errorf("got %v", err)
	}
}

func TestAnOldServerIsRefused(t *testing.T) {
	for version, ok := range map[string]bool{"2.9.25": false, "2.14.9": false, "2.15.0-RC.1": true, "2.15.3": true, "3.0.0": true} {
		if err := checkVersion("n", version); (err == nil) != ok {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestPasswordAndTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	donor.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	srv, monitor := serve(t, &server.Options{
		SyncAlways: true, Username: "kudos", Password: "s3cret", TLSTimeout: patience.Seconds(), AuthTimeout: patience.Seconds(),
		TLSConfig: &tls.Config{Certificates: donor.TLS.Certificates},
	})
	address := srv.Addr().String()
	for name, remote := range map[string]Remote{
		"wrong password": {URL: "tls://kudos:s3cre@" + address, CA: ca},
		"untrusted":      {URL: "tls://kudos:s3cret@" + address},
		"bad URL":        {URL: "tls://kudos:s3cret@" + address + "x"},
	} {
		if _, err := Dial(t.Context(), remote); err == nil || strings.Contains(err.Error(), "s3cre") {
			t.Errorf("%s: %v", name, err)
		}
	}
	conn := must(Dial(t.Context(), Remote{URL: "tls://kudos:s3cret@" + address, CA: ca, Monitors: []string{monitor}}))(t)
	t.Cleanup(conn.Close)
	must(openLog(t, conn, testConfig()).Append(likes("u", "p")))(t)
}
