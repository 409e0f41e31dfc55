package designs

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const redisConnections = 256 // one for each of the load's, so that Redis syncs many likes at once

// script keeps each user's likes, each item's likers and each count in Redis.
type script struct{ redis *redis.Client }

var likeScript = redis.NewScript(`
if redis.call('ZADD', KEYS[1], 'NX', ARGV[3], ARGV[1]) == 0 then return 0 end
redis.call('ZADD', KEYS[2], ARGV[3], ARGV[2])
return redis.call('INCR', KEYS[3])`)

func newScript(address string) script {
	return script{redis.NewClient(&redis.Options{Addr: address, PoolSize: redisConnections})}
}

func (d script) like(ctx context.Context, item, user string) error {
	keys := []string{"u:" + user, "i:" + item, "n:" + item}
	return likeScript.Run(ctx, d.redis, keys, item, user, time.Now().UnixMilli()).Err()
}

func (d script) fill(ctx context.Context, page []summary, viewer string) error {
	items, keys := make([]string, len(page)), make([]string, len(page))
	for i, s := range page {
		items[i], keys[i] = s.Item, "n:"+s.Item
	}
	pipe := d.redis.Pipeline()
	counts := pipe.MGet(ctx, keys...)
	var times *redis.FloatSliceCmd
	if viewer != "" {
		times = pipe.ZMScore(ctx, "u:"+viewer, items...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for i, count := range counts.Val() {
		if digits, ok := count.(string); ok {
			page[i].Count, _ = strconv.ParseInt(digits, 10, 64) // INCR wrote it
		}
		page[i].Liked = times != nil && times.Val()[i] != 0
	}
	return nil
}
