package speed

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/designs"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
)

// The chart's geometry, in pixels. Each load has a panel, two to a line.
const (
	chartWidth  = 880
	margin      = 24
	headHeight  = 76
	panelWidth  = (chartWidth - 3*margin) / 2
	titleHeight = 28
	barPitch    = 22
	barHeight   = 14
	labelWidth  = 166
	figureWidth = 96
)

// The chart brings its own background, so it can be read on any page, whichever scheme the browser asks for.
const chartStyle = `<style>
svg{--paper:#fff;--rule:#d1d9e0;--ink:#1f2328;--dim:#59636e;--bar:#9aa5b1;--own:#e0245e}
@media (prefers-color-scheme:dark){svg{--paper:#0d1117;--rule:#3d444d;--ink:#f0f6fc;--dim:#9198a1;--bar:#5b6673;--own:#ff5c8a}}
text{font:12px -apple-system,"Segoe UI",Helvetica,Arial,sans-serif;fill:var(--dim)}
.paper{fill:var(--paper);stroke:var(--rule)}
.head,.load,.own text{font-weight:600;fill:var(--ink)}
.head{font-size:18px}.load{font-size:14px}.load tspan{font-size:12px;font-weight:400;fill:var(--dim)}
g rect{fill:var(--bar)}.own rect{fill:var(--own)}.own tspan{fill:var(--own)}
.ceiling rect{fill:none;stroke:var(--bar);stroke-dasharray:3 2}
</style>
`

var loadTitles = map[string][2]string{
	"like": {"Like", "any user, any item"}, "viral": {"Viral like", "new users, one item"},
	"count": {"Count", "one hot item"}, "feed": {"Feed", "20 counts and the viewer's likes"},
}

// Chart draws the rates of the loads that every design has, as SVG.
func (report *Report) Chart() []byte {
	loads := slices.DeleteFunc(slices.Clone(report.options.Loads), func(load string) bool { return loadTitles[load][0] == "" })
	panelHeight := titleHeight + len(report.rows)*barPitch + margin
	height := headHeight + (len(loads)+1)/2*panelHeight
	about := fmt.Sprintf("%d connections. Each like is on disk before its reply, and the time to apply it counts.", report.options.Connections)
	if report.row(designs.Redis) != nil {
		about += " Multiples are of the Redis script."
	}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Requests per second of Kudos and the usual designs</title>
%s<rect class="paper" x=".5" y=".5" width="%d" height="%d" rx="10"/>
<text class="head" x="%d" y="36">Requests per second</text><text x="%[6]d" y="56">%s</text>
`, chartWidth, height, chartStyle, chartWidth-1, height-1, margin, about)
	for i, load := range loads {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`, margin+i%2*(panelWidth+margin), headHeight+i/2*panelHeight)
		report.drawPanel(&svg, load)
		svg.WriteString("</g>\n")
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func (report *Report) drawPanel(svg *bytes.Buffer, load string) {
	fmt.Fprintf(svg, `<text class="load" y="16">%s<tspan dx="8">%s</tspan></text>`+"\n", loadTitles[load][0], html.EscapeString(loadTitles[load][1]))
	rows := slices.Clone(report.rows)
	slices.SortStableFunc(rows, func(a, b *row) int { return int(b.cells[load].rate - a.cells[load].rate) })
	scale := (panelWidth - labelWidth - figureWidth) / max(rows[0].cells[load].rate, 1)
	for i, r := range rows {
		class, multiple, rate := "", "", r.cells[load].rate
		if strings.HasPrefix(r.title, "Kudos") {
			class, multiple = "own", report.multiple(r, load)
		} else if r.design == designs.Gin {
			class = "ceiling"
		}
		y, length := titleHeight+i*barPitch, max(rate*scale, 2)
		fmt.Fprintf(svg, `<g class="%s"><text y="%d">%s</text><rect x="%d" y="%d" width="%.1f" height="%d" rx="2"/>`+
			`<text x="%.1f" y="%[2]d">%[9]s<tspan dx="6">%s</tspan></text></g>`+"\n",
			class, y+barHeight-3, html.EscapeString(r.title), labelWidth, y, length, barHeight, labelWidth+length+6, table.Number(rate), multiple)
	}
}
