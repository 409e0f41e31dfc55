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

// Swap implements store.Store. Rows of one region go jointly if they can, and singly if not.
func (s *Store) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	tasks := make([]task, len(changes))
	for i, change := range changes {
		tasks[i] = task{index: i, key: change.Key, columns: len(change.Columns)}
	}
	w := swap{Store: s, changes: changes, outcomes: make([]store.Outcome, len(changes))}
	s.run(ctx, swapping, tasks, func(ctx context.Context, server *server, batch []*task) error {
		var rest []*task
		for _, region := range byRegion(batch) {
			rest = append(rest, w.jointly(ctx, server, region)...)
		}
		if err := w.singly(ctx, server, rest); err != nil {
			failAll(rest, err)
		}
		return nil
	})
	for i, t := range tasks {
		w.outcomes[i].Err = t.err
	}
	return w.outcomes
}

// A swap is one call of Swap.
type swap struct {
	*Store
	changes  []store.Change
	outcomes []store.Outcome
}

// singly makes one call, in which each row is an atomic, conditional action of its own.
func (w swap) singly(ctx context.Context, server *server, tasks []*task) error {
	if len(tasks) == 0 {
		return nil
	}
	request := &pb.MultiRequest{RegionAction: make([]*pb.RegionAction, len(tasks))}
	for i, t := range tasks {
		change := w.changes[t.index]
		action := &pb.RegionAction{Region: t.route.Specifier, Atomic: proto.Bool(true)}
		for j, mutation := range w.mutations(change) {
			action.Action = append(action.Action, &pb.Action{Index: proto.Uint32(uint32(j)), Mutation: mutation})
		}
		condition, err := appendMessage(nil, w.conditionField, atRevision(change))
		if err != nil {
			return err
		}
		action.ProtoReflect().SetUnknown(condition)
		request.RegionAction[i] = action
	}
	replies, _, err := server.multi(ctx, swapping, request)
	for i, reply := range replies {
		w.outcomes[tasks[i].index].Won, tasks[i].err = won(reply)
	}
	return err
}

// mutations returns a change's put and, if it has any, its deletes.
func (s *Store) mutations(change store.Change) []*pb.MutationProto {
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
	mutation := func(kind pb.MutationProto_MutationType, cells []*cell) *pb.MutationProto {
		return &pb.MutationProto{
			Row: row, MutateType: &kind, Timestamp: &next, Durability: &s.durability,
			ColumnValue: []*pb.MutationProto_ColumnValue{{Family: family, QualifierValue: cells}},
		}
	}
	if len(deletes) == 0 { // a delete of no columns would take them all
		return []*pb.MutationProto{mutation(pb.MutationProto_PUT, puts)}
	}
	return []*pb.MutationProto{mutation(pb.MutationProto_PUT, puts), mutation(pb.MutationProto_DELETE, deletes)}
}

func atRevision(change store.Change) *pb.Condition {
	const comparableField, valueField = 1, 1 // BinaryComparator.comparable.value
	return &pb.Condition{
		Row: []byte(change.Key), Family: family, Qualifier: revisionName, CompareType: pb.CompareType_EQUAL.Enum(),
		Comparator: &pb.Comparator{
			Name:                 proto.String("org.apache.hadoop.hbase.filter.BinaryComparator"),
			SerializedComparator: appendBytes(nil, comparableField, appendBytes(nil, valueField, revisionValue(change.Revision))),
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
	if processed, found := boolField(reply.ProtoReflect().GetUnknown(), processedField); found {
		return processed, nil
	}
	return false, errNoCondition
}
