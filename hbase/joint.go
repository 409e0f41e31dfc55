package hbase

import (
	"context"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"github.com/kudos-kv/kudos/pkg/store"
)

// A joint swap writes many rows of a region, if all of their conditions hold, with one append to
// the log and one sync, where single swaps take one of each for every row. It uses a coprocessor
// that comes with HBase and takes conditions since 2.5. It is only ever a short cut: whatever
// keeps it from winning, the rows then go singly, and each gets its own answer.
const (
	jointCoprocessor = "|org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint|1073741823|"

	minJointRows = 4 // fewer are not worth a call of their own

	// A coprocessor's writes skip HBase's limit on the size of a cell, so only small cells go this way.
	maxJointCellBytes = 200
	cellOverheadBytes = 25
)

// jointly tries to swap the tasks of one region at once, and returns those that are still to do.
func (w swap) jointly(ctx context.Context, server *server, tasks []*task) (rest []*task) {
	var joint []*task
	for _, t := range tasks {
		if smallCells(w.changes[t.index]) {
			joint = append(joint, t)
		} else {
			rest = append(rest, t)
		}
	}
	if len(joint) < minJointRows || !server.canSwapJointly(ctx, joint[0]) {
		return tasks
	}
	var conditions []*pb.Condition
	var mutations []*pb.MutationProto
	for _, t := range joint {
		conditions = append(conditions, atRevision(w.changes[t.index]))
		mutations = append(mutations, w.mutations(w.changes[t.index])...)
	}
	if won, err := server.mutateRows(ctx, joint[0], conditions, mutations); !won || err != nil {
		return tasks
	}
	for _, t := range joint {
		w.outcomes[t.index].Won = true
	}
	return rest
}

func smallCells(change store.Change) bool {
	for _, column := range change.Columns {
		if cellOverheadBytes+len(change.Key)+len(column.Name)+len(column.Value) > maxJointCellBytes {
			return false
		}
	}
	return true
}

// canSwapJointly asks once for each connection, since an upgrade changes servers one by one. The
// question is a false condition with nothing to write, which a fit server answers with a plain no.
func (s *server) canSwapJointly(ctx context.Context, at *task) bool {
	link := s.link.Load()
	if can := link.joint.Load(); can != nil {
		return *can
	}
	never := atRevision(store.Change{Key: at.key, Revision: unreachableRevision})
	won, err := s.mutateRows(ctx, at, []*pb.Condition{never}, nil)
	can := err == nil && !won
	if err == nil || rejected(err) {
		link.joint.Store(&can)
	}
	return can
}

// mutateRows calls the coprocessor in a task's region.
func (s *server) mutateRows(ctx context.Context, at *task, conditions []*pb.Condition, mutations []*pb.MutationProto) (won bool, err error) {
	const mutationField, conditionField = 1, 5 // of MutateRowsRequest
	const processedField = 1                   // of MutateRowsResponse
	var body []byte
	for _, mutation := range mutations {
		if body, err = appendMessage(body, mutationField, mutation); err != nil {
			return false, err
		}
	}
	for _, condition := range conditions {
		if body, err = appendMessage(body, conditionField, condition); err != nil {
			return false, err
		}
	}
	request := &pb.CoprocessorServiceRequest{Region: at.route.Specifier, Call: &pb.CoprocessorServiceCall{
		Row: []byte(at.key), Request: body,
		ServiceName: proto.String("MultiRowMutationService"), MethodName: proto.String("MutateRows"),
	}}
	var response pb.CoprocessorServiceResponse
	if _, err := s.call(ctx, swapping, "ExecService", request, &response); err != nil {
		return false, err
	}
	won, found := boolField(response.GetValue().GetValue(), processedField)
	if !found {
		return false, errNoCondition
	}
	return won, nil
}
