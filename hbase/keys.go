package hbase

import (
	"context"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"github.com/kudos-kv/kudos/hbase/rpc"
)

// Keys implements store.Store. A page is a scan of its own, within one region.
func (s *Store) Keys(ctx context.Context, after string, limit int) ([]string, error) {
	for from := after + "\x00"; from != "" && limit > 0; {
		var keys []string
		tasks := []task{{key: from}}
		s.run(ctx, reading, tasks, func(ctx context.Context, server *server, batch []*task) error {
			request := rpc.ScanOnce(batch[0].route.Specifier, limit, &pb.Scan{
				StartRow:    []byte(from),
				Column:      []*pb.Column{{Family: family, Qualifier: [][]byte{revisionName}}}, // one cell a row
				CacheBlocks: proto.Bool(false),
			})
			cells, err := server.call(ctx, reading, "Scan", request, &pb.ScanResponse{})
			for _, cell := range cells {
				keys = append(keys, string(cell.Row))
			}
			return err
		})
		if tasks[0].err != nil || len(keys) > 0 {
			return keys, tasks[0].err
		}
		from = tasks[0].route.Stop
	}
	return nil, nil
}
