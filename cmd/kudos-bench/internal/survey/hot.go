package survey

import (
	"bufio"
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
)

const (
	hotRate   = 1000
	hotHits   = `kudos_cache_reads_total{result="hit",tier="hot"}`
	hotViewer = "onlooker"
)

// hotKey reads one item a thousand times a second, and watches the hot tier take it over.
func (s *surveyor) hotKey(ctx context.Context) ([][]string, error) {
	rows, item := [][]string{{"One item at 1,000 reads a second", ""}}, s.Name("rising", 0)
	if !s.Full() {
		return append(rows, []string{"the embedded cache is already local", "needs --stack full"}), nil
	}
	before, err := rig.Metric(ctx, s.client, hotHits)
	if err := errors.Join(err, only(s.client.ReactAndWait(ctx, space, item, "fan", ""))); err != nil {
		return nil, err
	}
	plain := path("/v1/spaces/" + space + "/items/" + item)
	plan := s.plan(plain)
	plan.Rate = hotRate
	detection, err := alongside(ctx, plan, func() error {
		return rig.Until(ctx, time.Minute, 20*time.Millisecond, func() error {
			hits, err := rig.Metric(ctx, s.client, hotHits)
			if err == nil && hits == before {
				return errors.New("the item never became hot")
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	rows = append(rows, []string{"served locally after", table.Time(detection.Elapsed)})
	for _, r := range []route{
		{name: "no viewer", script: plain},
		{name: "varying viewers", script: func(r *load.Request) { then(plain, "?viewer=")(r); r.Path = s.ID(r.Path, hotViewer, r.N%hotRate) }},
	} {
		plan.Script = r.script
		ofItem, all, err := s.redisRates(ctx, plan, item)
		if err != nil {
			return rows, err
		}
		rows = append(rows, []string{r.name + ": Redis commands a second on its key", table.Number(ofItem)},
			[]string{r.name + ": all Redis commands a second", table.Number(all)})
	}
	return rows, nil
}

// redisRates counts what Redis's MONITOR shows during a plan. A script counts as the commands that it runs.
func (s *surveyor) redisRates(ctx context.Context, plan load.Plan, item string) (ofItem, all float64, err error) {
	conn, err := net.Dial("tcp", s.rig.Backends.Redis.Addr)
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	length := longSteps * s.Step
	_, err = alongside(ctx, plan, func() error {
		if err := errors.Join(conn.SetDeadline(time.Now().Add(length)), only(conn.Write([]byte("MONITOR\r\n")))); err != nil {
			return err
		}
		for lines := bufio.NewReader(conn); ; {
			command, err := lines.ReadString('\n')
			if err != nil {
				return nil // the deadline
			}
			if !strings.Contains(strings.ToLower(command), `] "eval`) {
				if all++; strings.Contains(command, item) && !strings.Contains(command, hotViewer) {
					ofItem++
				}
			}
		}
	})
	return ofItem / length.Seconds(), all / length.Seconds(), err
}
