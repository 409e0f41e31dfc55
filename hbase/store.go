// Package hbase is the store on Apache HBase, 2.4 or later.
//
// A row of the store is a row of one table with one column family. Its revision is the column
// "\x00", which sorts first, and a swap is an atomic mutation conditional on that column.
//
// Every cell's timestamp is the revision that wrote it, never a clock: HBase hides a put at or
// below the timestamp of an earlier delete. So the table can have no TTL, and no other writer.
package hbase

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kudos-kv/kudos/hbase/rpc"
	"github.com/kudos-kv/kudos/pkg/store"
)

const (
	defaultTable   = "kudos"
	defaultRegions = 8                // HBase splits them further as they grow
	defaultTimeout = 10 * time.Second // above a long garbage collection

	// timeoutsPerOperation bounds Open and each method of Store, which make many calls.
	timeoutsPerOperation = 6
)

var tableName = regexp.MustCompile(`^(\w+:)?\w[\w.-]*$`)

// Config says where the table is. Only Quorum is required.
type Config struct {
	Quorum  string        // ZooKeeper, as HOST:PORT[,HOST:PORT…][/ROOT]; the root is /hbase by default
	Table   string        // [NAMESPACE:]TABLE; "kudos" by default
	Regions int           // of a table that Open creates; 8 by default
	Timeout time.Duration // for one answer, after which a server counts as down; 10 s by default
	Logger  *slog.Logger
}

// Store implements store.Store. Rows spread evenly if keys start with two bytes of a hash.
type Store struct {
	router     *router
	timeout    time.Duration
	durability pb.MutationProto_Durability

	conditionField protowire.Number // a test changes it, to see what an old server would do
}

var _ store.Store = (*Store)(nil)

// Open creates the table or checks the one that exists, and proves that HBase refuses a swap at a
// wrong revision. It waits for a starting HBase, by default for a minute. Nodes may race to open.
func Open(ctx context.Context, config Config) (*Store, error) {
	config.Table = cmp.Or(config.Table, defaultTable)
	config.Regions = cmp.Or(config.Regions, defaultRegions)
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	s, err := open(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open HBase table %q: %w", config.Table, err)
	}
	return s, nil
}

func open(ctx context.Context, config Config) (*Store, error) {
	if !tableName.MatchString(config.Table) {
		return nil, fmt.Errorf("a name is [NAMESPACE:]TABLE, in letters, digits and %q", "_-.")
	}
	cluster, err := rpc.NewCluster(config.Quorum, config.Timeout)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeoutsPerOperation*config.Timeout)
	defer cancel()

	var schema *pb.TableSchema
	if err := await(ctx, config.Logger, func() (err error) {
		schema, err = ensureTable(ctx, cluster, config)
		return err
	}); err != nil {
		return nil, err
	}
	if err := checkSchema(schema); err != nil {
		return nil, err
	}
	s := &Store{
		router: startRouter(cluster, config), timeout: config.Timeout,
		durability: durability(schema), conditionField: conditionField,
	}
	if err := await(ctx, config.Logger, func() error { return s.proveCondition(ctx) }); err != nil {
		s.router.stop()
		return nil, err
	}
	return s, nil
}

// Close fails the calls in flight, and any later ones, with store.ErrUnavailable.
func (s *Store) Close() error {
	s.router.stop()
	return nil
}
