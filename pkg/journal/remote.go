package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/mod/semver"
)

const (
	// leastServer is the first release that does not lose synced messages in compaction.
	leastServer = "v2.15"
	// remoteDuplicates outlasts the time for which a frozen server may sit on a group commit.
	remoteDuplicates = 2 * time.Minute
	maxReportBytes   = 1 << 20
)

// Remote says how to reach external NATS servers.
type Remote struct {
	URL               string // one or more, with commas; may hold a user and password or a token
	Credentials       string // file
	CA, Cert, CertKey string // files
	// Monitors are the servers' HTTP monitoring addresses, which show whether they sync.
	Monitors []string
}

// Dial connects to external servers and refuses any that it can tell would lose writes.
func Dial(ctx context.Context, remote Remote) (*Conn, error) {
	// A frozen server is left after three seconds, in place of the default six minutes.
	options := []nats.Option{nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3), nats.Timeout(callTimeout)}
	if remote.Credentials != "" {
		options = append(options, nats.UserCredentials(remote.Credentials))
	}
	if remote.CA != "" {
		options = append(options, nats.RootCAs(remote.CA))
	}
	if remote.Cert != "" {
		options = append(options, nats.ClientCert(remote.Cert, remote.CertKey))
	}
	conn, err := connect(remote.URL, options...)
	if bad, ok := err.(*url.Error); ok { //nolint:errorlint // only this bare error quotes the URL, password included
		err = fmt.Errorf("bad URL: %w", bad.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	conn.duplicates = remoteDuplicates
	if conn.NATS.ConnectedClusterName() != "" {
		conn.Replicas = 3
	}
	if err := conn.checkServers(ctx, remote.Monitors); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// A report is what a server says of itself at /varz.
type report struct {
	Name      string `json:"server_name"`
	Version   string `json:"version"`
	JetStream struct {
		Config struct {
			SyncAlways bool `json:"sync_always"`
		} `json:"config"`
	} `json:"jetstream"`
}

// checkServers checks the version of the connected server, and the version and fsync setting of
// every server that shows them. An ordinary account is not shown the fsync setting.
func (c *Conn) checkServers(ctx context.Context, monitors []string) error {
	if err := checkVersion(c.NATS.ConnectedServerName(), c.NATS.ConnectedServerVersion()); err != nil {
		return err
	}
	reports := c.systemReports()
	for _, monitor := range monitors {
		r, err := fetchReport(ctx, monitor)
		if err != nil {
			slog.Warn("a NATS monitoring address did not answer", "error", err) // one server may be down
			continue
		}
		reports = append(reports, r)
	}
	for _, r := range reports {
		if err := checkVersion(r.Name, r.Version); err != nil {
			return err
		}
		if !r.JetStream.Config.SyncAlways {
			return fmt.Errorf("NATS server %s acknowledges before fsync; set `sync_interval: always` in its jetstream block", r.Name)
		}
	}
	if len(reports) == 0 {
		if len(monitors) > 0 {
			return fmt.Errorf("no --nats-monitor address answered, so fsync cannot be checked; give each server's http://host:port")
		}
		slog.Warn("NATS does not show this account whether it has `sync_interval: always`; pass --nats-monitor to have it checked")
	}
	return nil
}

func checkVersion(name, version string) error {
	if semver.Compare(semver.MajorMinor("v"+version), leastServer) < 0 {
		return fmt.Errorf("NATS server %s is version %s, which can lose synced messages; upgrade it to %s or later", name, version, leastServer)
	}
	return nil
}

// systemReports collects the answers to a request that works only where an operator exported it.
func (c *Conn) systemReports() (reports []report) {
	sub, err := c.NATS.SubscribeSync(c.NATS.NewInbox())
	if err != nil {
		return nil
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only once the connection is closed
	if c.NATS.PublishRequest("$SYS.REQ.SERVER.PING.VARZ", sub.Subject, nil) != nil {
		return nil
	}
	for {
		msg, err := sub.NextMsg(250 * time.Millisecond)
		if err != nil {
			return reports
		}
		var reply struct{ Data *report }
		if json.Unmarshal(msg.Data, &reply) == nil && reply.Data != nil {
			reports = append(reports, *reply.Data)
		}
	}
}

func fetchReport(ctx context.Context, monitor string) (r report, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, monitor+"/varz", nil)
	if err != nil {
		return r, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return r, err
	}
	defer reply.Body.Close()
	return r, json.NewDecoder(io.LimitReader(reply.Body, maxReportBytes)).Decode(&r)
}
