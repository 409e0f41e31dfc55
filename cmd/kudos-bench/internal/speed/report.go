package speed

import (
	"fmt"
	"io"
	"slices"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/designs"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
)

// A Report is the figures of one run.
type Report struct {
	options Options
	rows    []*row
}

// A row is one design.
type row struct {
	design, title  string
	cells          map[string]*cell // by load
	repeated, lost string
}

func (report *Report) row(design string) *row {
	if i := slices.IndexFunc(report.rows, func(r *row) bool { return r.design == design }); i >= 0 {
		return report.rows[i]
	}
	return nil
}

// baseline is the Redis design's top rate, or 0. The loads that only Kudos has are set against likes.
func (report *Report) baseline(load string) float64 {
	if load == "client" || load == "import" {
		load = "like"
	}
	if redis := report.row(designs.Redis); redis != nil && redis.cells[load] != nil {
		return redis.cells[load].rate
	}
	return 0
}

// multiple sets a rate against the baseline's, if there is one.
func (report *Report) multiple(r *row, load string) string {
	if baseline := report.baseline(load); baseline > 0 && r.design != designs.Redis {
		return fmt.Sprintf("%.2f×", r.cells[load].rate/baseline)
	}
	return ""
}

// WriteTables prints the report as Markdown.
func (report *Report) WriteTables(out io.Writer) {
	if !slices.ContainsFunc(report.rows, func(r *row) bool { return len(r.cells) > 0 }) {
		return
	}
	table.Write(out, report.rates())
	if rows := report.latencies(); len(rows[0]) > 1 {
		table.Write(out, rows)
	}
	for _, r := range report.rows {
		for _, load := range report.options.Loads {
			if c := r.cells[load]; c != nil {
				report.writeNotes(out, r.title+", "+load, c)
			}
		}
	}
}

func (report *Report) rates() [][]string {
	head := append([]string{"Per second"}, report.options.Loads...)
	if report.options.Correctness {
		head = append(head, "Count after 100 likes by one user", "Lost to kill -9")
	}
	rows := [][]string{head}
	for _, r := range report.rows {
		line := []string{r.title}
		for _, load := range report.options.Loads {
			text := ""
			if c := r.cells[load]; c != nil {
				if text = table.Number(c.rate); report.multiple(r, load) != "" {
					text += " (" + report.multiple(r, load) + ")"
				}
			}
			line = append(line, text)
		}
		rows = append(rows, append(line, r.repeated, r.lost)[:len(head)])
	}
	return rows
}

func (report *Report) latencies() [][]string {
	rows := [][]string{{"p50 / p99 (at requests a second)"}}
	for _, r := range report.rows {
		rows = append(rows, []string{r.title})
	}
	for _, load := range report.options.Loads {
		if !slices.ContainsFunc(report.rows, func(r *row) bool { return r.cells[load] != nil && r.cells[load].arrivals > 0 }) {
			continue
		}
		rows[0] = append(rows[0], load)
		for i, r := range report.rows {
			text := ""
			if c := r.cells[load]; c != nil {
				text = fmt.Sprintf("%s (%s)", c.latencyText(), table.Number(c.arrivals))
			}
			rows[i+1] = append(rows[i+1], text)
		}
	}
	return rows
}

func (report *Report) writeNotes(out io.Writer, what string, c *cell) {
	if c.failed > 0 {
		fmt.Fprintf(out, "%s: %d requests failed and are not counted. The first: %s\n\n", what, c.failed, c.failure)
	}
	if len(c.periodRates) == 0 {
		return
	}
	length := int(report.options.Seconds) / periods
	rows := [][]string{{what + ", seconds", "Acknowledged per second", "Resident memory"}}
	for i, rate := range c.periodRates {
		rows = append(rows, []string{fmt.Sprint(i*length, " to ", (i+1)*length), table.Number(rate), table.Bytes(c.memory[i])})
	}
	table.Write(out, rows)
	fmt.Fprintf(out, "The last %d seconds ran at %.0f%% of the rate of the first.\n\n", length, 100*c.periodRates[periods-1]/c.periodRates[0])
}
