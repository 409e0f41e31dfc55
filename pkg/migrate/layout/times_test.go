package layout_test

import (
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

func readTime(t *testing.T, text string, o layout.Options) layout.Row {
	t.Helper()
	o.Space = "posts"
	l, err := layout.New([]string{"user", "item", "at"}, o)
	if err != nil {
		t.Fatal(err)
	}
	return l.Read([]string{"a", "p", text})
}

func TestEveryWayToWriteATimeGivesTheSameInstant(t *testing.T) {
	shanghai, _ := layout.ParseZone("Asia/Shanghai")
	offset, _ := layout.ParseZone("+08:00")
	want := time.Date(2024, 3, 4, 10, 20, 30, 0, time.UTC)
	for text, o := range map[string]layout.Options{
		"1709547630": {}, "1709547630.0": {}, "1709547630000": {}, "1709547630000000": {}, "1709547630000000000": {},
		"2024-03-04T10:20:30Z": {}, "2024-03-04t11:20:30.000+01:00": {}, "2024-03-04 05:20:30-05": {}, "2024-03-04 10:20:30 UTC": {},
		"Mon, 04 Mar 2024 10:20:30 GMT": {},
		"2024-03-04 10:20:30+00:00":     {Zone: shanghai},
		"2024-03-04 18:20:30":           {Zone: shanghai},
		"2024/3/4 18:20:30.000":         {Zone: offset},
		"04.03.2024 10:20:30":           {Zone: time.UTC, DateOrder: "dmy"},
		"3/4/24 6:20:30 pm":             {Zone: shanghai, DateOrder: "mdy"},
		"45355.4309027778":              {Zone: time.UTC, TimeUnit: "excel"},
		"20240304182030":                {Zone: shanghai, TimeUnit: "ymd"},
	} {
		if row := readTime(t, text, o); row.Refused != nil || !row.At.Time().Equal(want) {
			t.Errorf("%q is %v (%v), want %v", text, row.At.Time(), row.Refused, want)
		}
	}
}

func TestPlaceholdersMeanNoTimeAndNonsenseIsRefused(t *testing.T) {
	shanghai, _ := layout.ParseZone("Asia/Shanghai")
	o := layout.Options{Zone: shanghai, DateOrder: "dmy"}
	for _, text := range []string{"", "0", "0000-00-00 00:00:00", "1970-01-01 00:00:00", "0001-01-01T00:00:00Z"} {
		if row := readTime(t, text, o); row.Refused != nil || row.At != 0 {
			t.Errorf("%q is %v (%v), want no time", text, row.At, row.Refused)
		}
	}
	for _, text := range []string{"-5", "1.7E+09", "2024-02-30 00:00:00", "2024-03-04 10:20:30 CST", "04/13/2024", "99999999999999999999"} {
		if row := readTime(t, text, o); row.Refused == nil {
			t.Errorf("%q was read as %v", text, row.At.Time())
		}
	}
}

func FuzzATimeIsRefusedOrInThePast(f *testing.F) {
	for _, text := range []string{"1709547630.5", "9223372036854775807", "2024-03-04 10:20:30", "3/4/24", "45355.9999999999"} {
		f.Add(text, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, unit uint8) {
		units := []string{"", "s", "ms", "us", "ns", "excel", "ymd"}
		row := readTime(t, text, layout.Options{Zone: time.UTC, TimeUnit: units[int(unit)%len(units)]})
		if row.Refused == nil && (row.At < 0 || time.Until(row.At.Time()) > time.Hour) {
			t.Fatalf("%q was read as %v", text, row.At.Time())
		}
	})
}
