package hbase

import (
	"context"
	"encoding/binary"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/kudos-kv/kudos/hbase/rpc"
	"github.com/kudos-kv/kudos/pkg/store"
)

// Fields that HBase 2.4 added and gohbase's protobufs lack, so they travel as unknown fields.
const (
	conditionField protowire.Number = 4 // of RegionAction
	processedField protowire.Number = 3 // of RegionActionResult
)

// Swap implements store.Store. Each row is an atomic, conditional action of its own.
func (s *Store) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	tasks := make([]task, len(changes))
	for i, change := range changes {
		tasks[i] = task{index: i, key: change.Key, columns: len(change.Columns)}
	}
	outcomes := make([]store.Outcome, len(changes))
	s.run(ctx, swapping, tasks, func(ctx context.Context, server *server, batch []*task) (err error) {
		request := &pb.MultiRequest{RegionAction: make([]*pb.RegionAction, len(batch))}
		for i, t := range batch {
			if request.RegionAction[i], err = s.swapAction(t.route.Specifier, changes[t.index]); err != nil {
				return err
			}
		}
		replies, _, err := server.multi(ctx, swapping, request)
		for i, reply := range replies {
			outcomes[batch[i].index].Won, batch[i].err = won(reply)
		}
		return err
	})
	for i, t := range tasks {
		outcomes[i].Err = t.err
	}
	return outcomes
}

func (s *Store) swapAction(region *pb.RegionSpecifier, change store.Change) (*pb.RegionAction, error) {
	type cell = pb.MutationProto_ColumnValue_QualifierValue
	row, next := []byte(change.Key), change.Revision+1
	puts := append(make([]*cell, 0, 1+len(change.Columns)), &cell{Qualifier: revisionName, Value: revisionValue(next)})
	var deletes []*cell
	for _, column := range change.Columns {
		if column.Value == nil {
			everyVersion := pb.MutationProto_DELETE_MULTIPLE_VERSIONS.Enum()
			deletes = append(deletes, &cell{Qualifier: []byte(column.Name), Timestamp: &next, DeleteType: everyVersion})
		} else {
			puts = append(puts, &cell{Qualifier: []byte(column.Name), Value: column.Value})
		}
	}

	action := &pb.RegionAction{Region: region, Atomic: proto.Bool(true)}
	mutate := func(kind pb.MutationProto_MutationType, cells []*cell) {
		action.Action = append(action.Action, &pb.Action{
			Index: proto.Uint32(uint32(len(action.Action))),
			Mutation: &pb.MutationProto{
				Row: row, MutateType: &kind, Timestamp: &next, Durability: &s.durability,
				ColumnValue: []*pb.MutationProto_ColumnValue{{Family: family, QualifierValue: cells}},
			},
		})
	}
	mutate(pb.MutationProto_PUT, puts)
	if len(deletes) > 0 { // a delete of no columns would take them all
		mutate(pb.MutationProto_DELETE, deletes)
	}
	condition, err := proto.Marshal(atRevision(row, change.Revision))
	action.ProtoReflect().SetUnknown(appendBytes(nil, s.conditionField, condition))
	return action, err
}

func atRevision(row []byte, revision uint64) *pb.Condition {
	const comparableField, valueField = 1, 1 // BinaryComparator.comparable.value
	return &pb.Condition{
		Row: row, Family: family, Qualifier: revisionName, CompareType: pb.CompareType_EQUAL.Enum(),
		Comparator: &pb.Comparator{
			Name:                 proto.String("org.apache.hadoop.hbase.filter.BinaryComparator"),
			SerializedComparator: appendBytes(nil, comparableField, appendBytes(nil, valueField, revisionValue(revision))),
		},
	}
}

// revisionValue is empty for revision 0. In a condition, an empty value asks for an absent column.
func revisionValue(revision uint64) []byte {
	if revision == 0 {
		return nil
	}
	return binary.BigEndian.AppendUint64(nil, revision)
}

// won reads a swap's reply. One without the processed field comes from a server that did not
// know the condition field either.
func won(reply *pb.RegionActionResult) (bool, error) {
	if err := rpc.ExceptionOf(reply.Exception); err != nil {
		return false, err
	}
	for _, answer := range reply.ResultOrException {
		if err := rpc.ExceptionOf(answer.Exception); err != nil {
			return false, err
		}
	}
	for fields := reply.ProtoReflect().GetUnknown(); len(fields) > 0; {
		field, kind, size := protowire.ConsumeField(fields)
		if size < 0 {
			return false, rpc.ErrMalformed
		}
		if field == processedField && kind == protowire.VarintType {
			return fields[size-1] == 1, nil
		}
		fields = fields[size:]
	}
	return false, errNoCondition
}
