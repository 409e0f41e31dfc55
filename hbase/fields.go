package hbase

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// These write and read single fields, of protobufs that gohbase lacks or has in an older form.

func appendBytes(message []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), value)
}

func appendTrue(message []byte, field protowire.Number) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), 1)
}

func appendMessage(message []byte, field protowire.Number, value proto.Message) ([]byte, error) {
	message = protowire.AppendTag(message, field, protowire.BytesType)
	message = protowire.AppendVarint(message, uint64(proto.Size(value)))
	return proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(message, value)
}

func boolField(message []byte, field protowire.Number) (value, found bool) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if number == field && kind == protowire.VarintType {
			return message[size-1] == 1, true
		}
		message = message[size:]
	}
	return false, false
}
