package hbase

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"sort"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"github.com/kudos-kv/kudos/hbase/rpc"
	"github.com/kudos-kv/kudos/pkg/store"
)

// firstName is the lowest name of a caller's column.
const firstName = "\x01"

var errForeignRow = translate(rejection{errors.New("a row's revision was not written by Kudos")})

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, queries []store.Query) []store.Row {
	tasks := make([]task, len(queries))
	for i, query := range queries {
		tasks[i] = task{index: i, key: query.Key, columns: len(query.Names)}
	}
	results := s.get(ctx, tasks, func(i int) *pb.Get { return getColumns(queries[i]) })
	rows := make([]store.Row, len(queries))
	for i, result := range results {
		rows[i] = store.Row{Revision: result.revision, Err: result.err}
		if result.err == nil {
			rows[i].Values = pick(result.cells, queries[i].Names)
		}
	}
	return rows
}

// getColumns always names the revision, so never no column, which would mean all of them.
func getColumns(query store.Query) *pb.Get {
	names := append(make([][]byte, 0, 1+len(query.Names)), revisionName)
	for _, name := range query.Names {
		names = append(names, []byte(name))
	}
	return &pb.Get{Row: []byte(query.Key), Column: []*pb.Column{{Family: family, Qualifier: names}}}
}

// pick finds names among sorted cells.
func pick(cells []rpc.Cell, names []string) [][]byte {
	values := make([][]byte, len(names))
	for i, name := range names {
		at := sort.Search(len(cells), func(j int) bool { return string(cells[j].Name) >= name })
		if at < len(cells) && string(cells[at].Name) == name {
			values[i] = cells[at].Value
		}
	}
	return values
}

// Range implements store.Store.
func (s *Store) Range(ctx context.Context, spans []store.Span) []store.Run {
	tasks := make([]task, len(spans))
	for i, span := range spans {
		tasks[i] = task{index: i, key: span.Key, columns: span.Limit}
	}
	results := s.get(ctx, tasks, func(i int) *pb.Get { return getSpan(spans[i]) })
	runs := make([]store.Run, len(spans))
	for i, result := range results {
		columns := make([]store.Column, len(result.cells))
		for j, cell := range result.cells {
			columns[j] = store.Column{Name: string(cell.Name), Value: cell.Value}
		}
		runs[i] = store.Run{Revision: result.revision, Columns: columns, Err: result.err}
	}
	return runs
}

// getSpan costs the same at any depth of a row: the filter seeks to From and leaves the row at To,
// and StoreLimit leaves it at the limit.
func getSpan(span store.Span) *pb.Get {
	const minColumn, minInclusive, maxColumn = 1, 2, 3 // fields of ColumnRangeFilter
	var bounds []byte
	limit := min(max(span.Limit, 0), math.MaxInt32-2)
	if span.From == "" {
		limit++ // the revision comes first
	} else {
		bounds = appendBytes(bounds, minColumn, []byte(max(span.From, firstName)))
		bounds = appendTrue(bounds, minInclusive)
	}
	if span.To != "" {
		bounds = appendBytes(bounds, maxColumn, []byte(max(span.To, firstName)))
	}
	get := &pb.Get{Row: []byte(span.Key), Column: []*pb.Column{{Family: family}}, StoreLimit: proto.Uint32(uint32(limit))}
	if bounds != nil {
		get.Filter = &pb.Filter{Name: proto.String("org.apache.hadoop.hbase.filter.ColumnRangeFilter"), SerializedFilter: bounds}
	}
	return get
}

// A result answers a Get.
type result struct {
	revision uint64
	cells    []rpc.Cell // without the revision
	err      error
}

func newResult(cells []rpc.Cell, err error) result {
	switch {
	case err != nil:
		return result{err: err}
	case len(cells) == 0 || !bytes.Equal(cells[0].Name, revisionName):
		return result{cells: cells}
	case len(cells[0].Value) != 8:
		return result{err: errForeignRow}
	default:
		return result{revision: binary.BigEndian.Uint64(cells[0].Value), cells: cells[1:]}
	}
}

// get makes a Get for each task. One call takes all the regions of a server.
func (s *Store) get(ctx context.Context, tasks []task, build func(index int) *pb.Get) []result {
	found := make([][]rpc.Cell, len(tasks))
	s.run(ctx, reading, tasks, func(ctx context.Context, server *server, batch []*task) error {
		var request pb.MultiRequest
		regions := byRegion(batch)
		for _, region := range regions {
			gets := make([]*pb.Action, len(region))
			for i, t := range region {
				gets[i] = &pb.Action{Index: proto.Uint32(uint32(i)), Get: build(t.index)}
			}
			request.RegionAction = append(request.RegionAction, &pb.RegionAction{Region: region[0].route.Specifier, Action: gets})
		}
		replies, cells, err := server.multi(ctx, reading, &request)
		for i := 0; i < len(replies) && err == nil; i++ {
			cells, err = takeResults(replies[i], cells, regions[i], found)
		}
		return err
	})
	results := make([]result, len(tasks))
	for i, t := range tasks {
		results[i] = newResult(found[i], t.err)
	}
	return results
}

// takeResults gives the tasks of one region their cells or errors, and returns the cells left.
func takeResults(reply *pb.RegionActionResult, cells []rpc.Cell, tasks []*task, found [][]rpc.Cell) ([]rpc.Cell, error) {
	// A row that the reply leaves out must not pass for an empty one.
	unanswered := rpc.ErrMalformed
	if reply.Exception != nil {
		unanswered = rpc.ExceptionOf(reply.Exception)
	}
	failAll(tasks, unanswered)
	for _, answer := range reply.ResultOrException {
		if int(answer.GetIndex()) >= len(tasks) {
			return nil, rpc.ErrMalformed
		}
		t := tasks[answer.GetIndex()]
		t.err = rpc.ExceptionOf(answer.Exception)
		var err error
		if found[t.index], cells, err = rpc.Cut(cells, int(answer.GetResult().GetAssociatedCellCount())); err != nil {
			return nil, err
		}
	}
	return cells, nil
}
