package redis

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	// format is part of every key. Raise it with any change to keys or values.
	format = 1
	// clusterShards is how many slots of a cluster are used: enough to spread evenly over a dozen
	// masters, and few enough that the keys of a batch share calls.
	clusterShards = 256
	// minTTL is long, so that a feed still shows its items through an outage of the store.
	minTTL = 2 * time.Hour
	// ttlJitter keeps keys that were written together from expiring together.
	ttlJitter = 30 * time.Minute
)

const headFamily = "h:"

// A keyspace names the keys of one epoch. They fall into shards: sets of keys that one command may
// use together. A single server is one shard. In a cluster a shard is a hash tag, which comes
// before any id, so braces in an id mean nothing. All keys of a row are in one shard.
type keyspace struct {
	prefixes []string // by shard
}

func newKeyspace(storeID, epochID string, t topology) keyspace {
	store := sha256.Sum256([]byte(storeID))
	prefix := fmt.Sprintf("kudos%d:%x:%s:", format, store[:4], epochID)
	if t != cluster {
		return keyspace{prefixes: []string{prefix}}
	}
	k := keyspace{prefixes: make([]string, clusterShards)}
	for shard := range k.prefixes {
		k.prefixes[shard] = prefix + "{" + strconv.Itoa(shard) + "}"
	}
	return k
}

// spread reports whether commands of one pipeline may run on different servers, and so in any order.
func (k keyspace) spread() bool { return len(k.prefixes) > 1 }

func (k keyspace) shard(row like.Row) int {
	if !k.spread() {
		return 0
	}
	return int(crc32.ChecksumIEEE([]byte(row.ID)) % clusterShards)
}

// canary is written once, before the epoch is announced. A shard without it has lost its data.
func (k keyspace) canary(shard int) string { return k.prefixes[shard] + "canary" }

func (k keyspace) head(row like.Row) string { return k.key(row, headFamily, row.Space) }

// headIn is head without garbage.
func (k keyspace) headIn(w *words, row like.Row) *string {
	return w.join(k.prefixes[k.shard(row)], headFamily, row.Space, ":", row.ID)
}

func (k keyspace) edges(user string) string { return k.key(like.Row{ID: user}, "e:", "") }

func (k keyspace) pending(user string) string { return k.key(like.Row{ID: user}, "p:", "") }

func (k keyspace) list(l like.List) string {
	if l.Row.IsUser() {
		return k.key(l.Row, "u:", l.Space)
	}
	return k.key(l.Row, "i:", l.Row.Space)
}

// key is unambiguous, since a space has no colon.
func (k keyspace) key(row like.Row, family, space string) string {
	return k.prefixes[k.shard(row)] + family + space + ":" + row.ID
}

func ttlSeconds() int { return int((minTTL + rand.N(ttlJitter)).Seconds()) }
