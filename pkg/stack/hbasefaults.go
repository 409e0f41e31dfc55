package stack

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/tsuna/gohbase/pb"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/kudos-kv/kudos/hbase/rpc"
)

const masterTimeout = time.Minute

// Split splits every region of a table in two, and waits until the halves are open.
func (h *HBase) Split(ctx context.Context, table string) error {
	cluster, regions, err := h.awaitTable(ctx, table)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, r := range regions {
		group.Go(func() error { // a half of an earlier split refuses until it has been compacted
			return poll(ctx, func(ctx context.Context) error { return split(ctx, cluster, table, r) })
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("split %s: %w", table, err)
	}
	return nil
}

func split(ctx context.Context, cluster *rpc.Cluster, table string, r rpc.Region) error {
	info, err := proto.Marshal(&pb.RegionInfo{
		RegionId: &r.ID, TableName: rpc.TableName(table), StartKey: []byte(r.Start), EndKey: []byte(r.Stop),
	})
	if err != nil {
		return err
	}
	var fields []byte // of a SplitTableRegionRequest, which gohbase lacks
	for i, value := range [][]byte{info, middle(r.Start, r.Stop)} {
		fields = protowire.AppendBytes(protowire.AppendTag(fields, protowire.Number(i+1), protowire.BytesType), value)
	}
	var request emptypb.Empty
	request.ProtoReflect().SetUnknown(fields)
	return runProcedure(ctx, cluster, "SplitRegion", &request)
}

// middle returns a key halfway between two, judged by their first bytes.
func middle(start, stop string) []byte {
	const width = 4
	number := func(key string) *big.Int {
		return new(big.Int).SetBytes([]byte(key + strings.Repeat("\x00", width))[:width])
	}
	if stop == "" {
		stop = strings.Repeat("\xff", width)
	}
	sum := new(big.Int).Add(number(start), number(stop))
	return sum.Rsh(sum, 1).FillBytes(make([]byte, width))
}

// Move sends each region of a table to another region server, and waits until it is open there.
// HBase must have several: set hbase.regionservers, and hbase.regionserver.port to 0.
func (h *HBase) Move(ctx context.Context, table string) error {
	cluster, regions, err := h.awaitTable(ctx, table)
	if err != nil {
		return err
	}
	for _, r := range regions {
		name := strings.Split(string(r.Specifier.Value), ".") // TABLE,START,ID.HASH.
		request := &pb.MoveRegionRequest{Region: &pb.RegionSpecifier{
			Type: pb.RegionSpecifier_ENCODED_REGION_NAME.Enum(), Value: []byte(name[len(name)-2]),
		}}
		if err := cluster.CallMaster(ctx, "MoveRegion", request, &pb.MoveRegionResponse{}); err != nil {
			return fmt.Errorf("move %s: %w", table, err)
		}
	}
	return nil
}

// Reopen closes and opens every region of a table, as a move does. That flushes it to files.
func (h *HBase) Reopen(ctx context.Context, table string) error {
	return h.setAttribute(ctx, table, "reopened", time.Now().Format(time.RFC3339Nano))
}

// RejectCellsOver makes HBase reject any row with a cell over so many bytes, until it is called with
// 0. A cell holds the row key, the column's name and its value, and 25 bytes more. With a limit of
// 200, Kudos goes on working, but for the likes of a user or item with an id of 200 bytes.
func (h *HBase) RejectCellsOver(ctx context.Context, table string, bytes int) error {
	return h.setAttribute(ctx, table, "hbase.server.keyvalue.maxsize", strconv.Itoa(bytes))
}

// SetReadOnly makes HBase reject, or accept again, every write to a table.
func (h *HBase) SetReadOnly(ctx context.Context, table string, readOnly bool) error {
	return h.setAttribute(ctx, table, "READONLY", strconv.FormatBool(readOnly))
}

func (h *HBase) setAttribute(ctx context.Context, table, name, value string) error {
	return h.Alter(ctx, table, func(schema *pb.TableSchema) {
		// Of two attributes with one name, the last counts.
		schema.Attributes = append(schema.Attributes, &pb.BytesBytesPair{First: []byte(name), Second: []byte(value)})
	})
}

// Alter changes a table's schema, and waits until every region has reopened with it.
func (h *HBase) Alter(ctx context.Context, table string, edit func(*pb.TableSchema)) error {
	cluster, _, err := h.awaitTable(ctx, table)
	if err != nil {
		return err
	}
	schema, err := cluster.Schema(ctx, table)
	if err == nil {
		edit(schema)
		err = runProcedure(ctx, cluster, "ModifyTable", &pb.ModifyTableRequest{TableName: schema.TableName, TableSchema: schema})
	}
	if err != nil {
		return fmt.Errorf("alter %s: %w", table, err)
	}
	return nil
}

func (h *HBase) awaitTable(ctx context.Context, table string) (cluster *rpc.Cluster, regions []rpc.Region, err error) {
	if cluster, err = rpc.NewCluster(h.Addr, masterTimeout); err != nil {
		return nil, nil, err
	}
	err = poll(ctx, func(ctx context.Context) (err error) {
		if regions, err = cluster.Regions(ctx, table); err == nil && !rpc.Complete(regions) {
			err = fmt.Errorf("table %s is not online", table)
		}
		return err
	})
	return cluster, regions, err
}

// runProcedure makes a call that starts a procedure on the master, and waits for that to end.
func runProcedure(ctx context.Context, cluster *rpc.Cluster, method string, request proto.Message) error {
	var started pb.CreateTableResponse // every such reply has the procedure's id as its first field
	if err := cluster.CallMaster(ctx, method, request, &started); err != nil {
		return err
	}
	var result pb.GetProcedureResultResponse
	err := poll(ctx, func(ctx context.Context) error {
		err := cluster.CallMaster(ctx, "getProcedureResult", &pb.GetProcedureResultRequest{ProcId: started.ProcId}, &result)
		if err == nil && result.GetState() == pb.GetProcedureResultResponse_RUNNING {
			err = errors.New(method + " is still running")
		}
		return err
	})
	if err == nil && result.Exception != nil {
		err = errors.New(result.Exception.GetGenericException().GetMessage())
	}
	return err
}
