package hbase

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tsuna/gohbase/pb"

	"github.com/kudos-kv/kudos/hbase/rpc"
	"github.com/kudos-kv/kudos/pkg/store"
)

var (
	family       = []byte("e")
	revisionName = []byte{0}
)

const unreachableRevision = 1 << 62

// awaitWarnAfter keeps Open quiet about the moments that a new table takes to come online.
const awaitWarnAfter = 3 * time.Second

// await repeats a step of Open for as long as HBase is unavailable.
func await(ctx context.Context, logger *slog.Logger, step func() error) error {
	var cause error
	for start, pause, warned := time.Now(), newPause(), false; ; {
		err := step()
		if !errors.Is(err, store.ErrUnavailable) {
			return err
		}
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		if !warned && time.Since(start) > awaitWarnAfter {
			logger.Warn("waiting for HBase", "cause", cause)
			warned = true
		}
		if !sleep(ctx, pause.NextBackOff()) {
			return fmt.Errorf("%w; check that HBase is running and that this is its ZooKeeper", cause)
		}
	}
}

// ensureTable returns the table's schema, and creates the table first if there is none.
func ensureTable(ctx context.Context, cluster *rpc.Cluster, config Config) (*pb.TableSchema, error) {
	schema, err := cluster.Schema(ctx, config.Table)
	if !errors.Is(err, rpc.ErrNoTable) {
		return schema, translate(err)
	}
	request := &pb.CreateTableRequest{TableSchema: newSchema(config.Table), SplitKeys: splitKeys(config.Regions)}
	if err := cluster.CallMaster(ctx, "CreateTable", request, &pb.CreateTableResponse{}); err != nil {
		return nil, translate(err)
	}
	// Creation goes on in the background, and another node's may win. Check whatever comes of it.
	return nil, translate(errors.New("the table is being created"))
}

func newSchema(table string) *pb.TableSchema {
	pair := func(name, value string) *pb.BytesBytesPair {
		return &pb.BytesBytesPair{First: []byte(name), Second: []byte(value)}
	}
	return &pb.TableSchema{
		TableName:  rpc.TableName(table),
		Attributes: []*pb.BytesBytesPair{pair("coprocessor$1", jointCoprocessor)},
		ColumnFamilies: []*pb.ColumnFamilySchema{{Name: family, Attributes: []*pb.BytesBytesPair{
			pair("VERSIONS", "1"),
			// Most reads name a few columns of a row, and most of those are absent.
			pair("BLOOMFILTER", "ROWCOL"),
			pair("BLOCKSIZE", "8192"),
			pair("DATA_BLOCK_ENCODING", "ROW_INDEX_V1"),
		}}},
	}
}

// splitKeys cuts the keys into equal parts by their first two bytes.
func splitKeys(regions int) (keys [][]byte) {
	for i := 1; i < regions; i++ {
		keys = append(keys, binary.BigEndian.AppendUint16(nil, uint16(i<<16/regions)))
	}
	return keys
}

// checkSchema refuses a table that would lose cells. All else is the operator's to tune.
func checkSchema(schema *pb.TableSchema) error {
	for _, f := range schema.ColumnFamilies {
		if string(f.Name) != string(family) {
			continue
		}
		if ttl := attribute(f.Attributes, "TTL"); ttl != "" && ttl != strconv.Itoa(math.MaxInt32) {
			return fmt.Errorf("its column family %q has a TTL, which would expire every cell at once; set TTL => 'FOREVER'", family)
		}
		return nil
	}
	return fmt.Errorf("it has no column family %q, so it is not a Kudos table; choose another name", family)
}

// durability is a synced WAL whatever the table says, unless the table asks for more.
func durability(schema *pb.TableSchema) pb.MutationProto_Durability {
	if strings.EqualFold(attribute(schema.Attributes, "DURABILITY"), "FSYNC_WAL") {
		return pb.MutationProto_FSYNC_WAL
	}
	return pb.MutationProto_SYNC_WAL
}

func attribute(pairs []*pb.BytesBytesPair, name string) string {
	for _, pair := range pairs {
		if string(pair.First) == name {
			return string(pair.Second)
		}
	}
	return ""
}

// proveCondition swaps at a revision that no row has. A sound HBase writes nothing.
func (s *Store) proveCondition(ctx context.Context) error {
	outcome := s.Swap(ctx, []store.Change{{Key: "\x00probe", Revision: unreachableRevision}})[0]
	if outcome.Won {
		return errNoCondition
	}
	return outcome.Err
}
