// Package acceptance tests the kudos command from outside, as its users meet it. One suite runs on
// an embedded node, and on two nodes that share HBase, Redis and a NATS cluster.
//
//	go test ./pkg/api/acceptance -run Embedded
//	go test ./pkg/api/acceptance -run FullStack/Cases
//	KUDOS_TEST_LONG=1 go test ./pkg/api/acceptance -timeout 30m
package acceptance
