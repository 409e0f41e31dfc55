package rpc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"github.com/tsuna/gohbase/region"
	"github.com/tsuna/gohbase/zk"
	"google.golang.org/protobuf/proto"
)

// ErrNoTable means that the master knows no such table.
var ErrNoTable = errors.New("no such table")

// A Cluster finds the servers of one HBase. It holds no connection.
type Cluster struct {
	zooKeeper    zk.Client
	quorum, root string
	user         string
	timeout      time.Duration
}

// NewCluster takes ZooKeeper's address as HOST[:PORT][,…][/ROOT], and the longest wait for any one answer.
func NewCluster(quorum string, timeout time.Duration) (*Cluster, error) {
	hosts, root, _ := strings.Cut(quorum, "/")
	for host := range strings.SplitSeq(hosts, ",") {
		if _, port, err := net.SplitHostPort(host); host == "" || strings.Contains(host, ":") && (err != nil || port == "") {
			return nil, fmt.Errorf("%q is not a ZooKeeper quorum; write HOST:PORT[,HOST:PORT…][/ROOT]", quorum)
		}
	}
	return &Cluster{
		zooKeeper: zk.NewClient(hosts, timeout), quorum: hosts, root: "/" + cmp.Or(root, "hbase"),
		user: "kudos", timeout: timeout,
	}, nil
}

// TableName parses [NAMESPACE:]TABLE.
func TableName(table string) *pb.TableName {
	namespace, name, found := strings.Cut(table, ":")
	if !found {
		namespace, name = "default", table
	}
	return &pb.TableName{Namespace: []byte(namespace), Qualifier: []byte(name)}
}

// CallMaster makes one call to the active master.
func (c *Cluster) CallMaster(ctx context.Context, method string, request, response proto.Message) error {
	_, err := c.callOnce(ctx, zk.Master, region.MasterClient, method, request, response)
	return err
}

// Schema returns a table's schema, or ErrNoTable.
func (c *Cluster) Schema(ctx context.Context, table string) (*pb.TableSchema, error) {
	var reply pb.GetTableDescriptorsResponse
	request := &pb.GetTableDescriptorsRequest{TableNames: []*pb.TableName{TableName(table)}}
	if err := c.CallMaster(ctx, "GetTableDescriptors", request, &reply); err != nil {
		return nil, err
	}
	if len(reply.TableSchema) == 0 {
		return nil, ErrNoTable
	}
	return reply.TableSchema[0], nil
}

func (c *Cluster) callOnce(ctx context.Context, server zk.ResourceName, service region.ClientType,
	method string, request, response proto.Message,
) ([]Cell, error) {
	addr, err := c.locate(ctx, server)
	if err != nil {
		return nil, fmt.Errorf("ask ZooKeeper at %s: %w", c.quorum, err)
	}
	conn, err := c.dial(ctx, addr, service)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.Call(ctx, method, request, response)
}

func (c *Cluster) locate(ctx context.Context, server zk.ResourceName) (string, error) {
	var addr string
	done := make(chan error, 1)
	go func() { // cannot be interrupted, but gives up by itself
		var err error
		addr, err = c.zooKeeper.LocateResource(server.Prepend(c.root))
		done <- err
	}()
	select {
	case err := <-done:
		return addr, err
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(c.timeout):
		return "", ErrSilent
	}
}

// A Region is a run of a table's rows, and the server that last opened it.
type Region struct {
	ID          uint64
	Specifier   *pb.RegionSpecifier
	Start, Stop string // Stop is exclusive, and empty in the last region
	Server      string
}

// Regions lists a table's regions in order. One that no server has opened yet leaves a gap.
func (c *Cluster) Regions(ctx context.Context, table string) ([]Region, error) {
	table = strings.TrimPrefix(table, "default:")
	request := ScanOnce(specifier([]byte("hbase:meta,,1")), math.MaxInt32, &pb.Scan{
		StartRow: []byte(table + ",,"), StopRow: []byte(table + " ,,"), // as HBase's own client bounds it
		Column: []*pb.Column{{Family: []byte("info"), Qualifier: [][]byte{[]byte("regioninfo"), []byte("server")}}},
	})
	var reply pb.ScanResponse
	cells, err := c.callOnce(ctx, zk.Meta, region.RegionClient, "Scan", request, &reply)
	if err != nil {
		return nil, err
	}
	var regions []Region
	for _, count := range reply.CellsPerResult {
		var row []Cell
		if row, cells, err = Cut(cells, int(count)); err != nil {
			return nil, err
		}
		if r, ok := parseRegion(row); ok {
			regions = append(regions, r)
		}
	}
	slices.SortStableFunc(regions, func(a, b Region) int { return strings.Compare(a.Start, b.Start) })
	return regions, nil
}

// parseRegion refuses a region that has been split, or has no server.
func parseRegion(row []Cell) (Region, bool) {
	var result hrpc.Result
	for _, cell := range row {
		result.Cells = append(result.Cells, &hrpc.Cell{Row: bytes.Clone(cell.Row), Qualifier: cell.Name, Value: cell.Value})
	}
	info, server, err := region.ParseRegionInfo(&result)
	if err != nil {
		return Region{}, false
	}
	return Region{
		ID: info.ID(), Specifier: specifier(info.Name()), Server: server,
		Start: string(info.StartKey()), Stop: string(info.StopKey()),
	}, true
}

// Complete reports whether regions cover every key.
func Complete(regions []Region) bool {
	next := ""
	for _, r := range regions {
		if r.Start != next {
			return false
		}
		next = r.Stop
	}
	return len(regions) > 0 && next == ""
}

func specifier(name []byte) *pb.RegionSpecifier {
	return &pb.RegionSpecifier{Type: pb.RegionSpecifier_REGION_NAME.Enum(), Value: name}
}

// ScanOnce asks for the first rows of a scan of one region, and leaves no scanner to resume.
// It offers to take neither partial rows nor heartbeats, so an empty reply means an empty scan.
func ScanOnce(region *pb.RegionSpecifier, rows int, scan *pb.Scan) *pb.ScanRequest {
	return &pb.ScanRequest{
		Region: region, Scan: scan, CloseScanner: proto.Bool(true), NumberOfRows: proto.Uint32(uint32(min(rows, math.MaxInt32))),
	}
}
