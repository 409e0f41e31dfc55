package layout

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A timeFormat is one way to write a time as text.
type timeFormat struct {
	layout  string
	zoned   bool
	order   string // "dmy" or "mdy" if day and month are both numbers before the year
	swapped string // the layout in the other order
}

// timeFormats leave out zone abbreviations other than UTC and GMT: CST alone names three zones.
var timeFormats = func() (all []timeFormat) {
	dates := []timeFormat{
		{layout: "2006-1-2"}, {layout: "2006/1/2"}, {layout: "2006.1.2"}, {layout: "2 Jan 2006"}, {layout: "2 January 2006"},
		{layout: "2-Jan-2006"}, {layout: "2-Jan-06"}, {layout: "Jan 2, 2006"}, {layout: "January 2, 2006"}, {layout: "Mon, 2 Jan 2006"},
	}
	for _, mark := range []string{"/", ".", "-"} {
		for _, year := range []string{"2006", "06"} {
			dmy, mdy := "2"+mark+"1"+mark+year, "1"+mark+"2"+mark+year
			dates = append(dates, timeFormat{layout: dmy, order: "dmy", swapped: mdy}, timeFormat{layout: mdy, order: "mdy", swapped: dmy})
		}
	}
	for _, date := range dates {
		all = append(all, date)
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				all = append(all, timeFormat{date.layout + clock + zone, zone != "", date.order, date.swapped + clock + zone})
			}
		}
	}
	return all
}()

// A clock reads the times of one source.
type clock struct {
	zone        *time.Location
	order, unit string
	last        timeFormat // a source seldom changes its format
	numbered    bool       // a number has been read as Unix time
}

var unknownTime = time.Unix(0, 0)

func (c *clock) parse(text string) (time.Time, error) {
	if text == "" {
		return unknownTime, nil
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if IsDigits(whole) && (fraction == "" || IsDigits(fraction)) {
		return c.number(text, whole, fraction)
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && !at.IsZero() {
		return at, nil
	}
	if strings.HasPrefix(text, "0000-00-00") || strings.HasPrefix(text, "0001-01-01") || whole == "1970-01-01 00:00:00" {
		return unknownTime, nil
	}
	upper := strings.ToUpper(text)
	if at, ok := c.try(c.last, upper); ok {
		return at, c.doubt(c.last, at, upper)
	}
	for _, format := range timeFormats {
		if at, ok := c.try(format, upper); ok {
			c.last = format
			return at, c.doubt(format, at, upper)
		}
	}
	return time.Time{}, fmt.Errorf("time %.60q cannot be read; give Unix time, RFC 3339 or YYYY-MM-DD HH:MM:SS", text)
}

func (c *clock) try(format timeFormat, text string) (time.Time, bool) {
	if format.order != "" && c.order != "" && format.order != c.order {
		return time.Time{}, false
	}
	zone := time.UTC
	if !format.zoned && c.zone != nil {
		zone = c.zone
	}
	at, err := time.ParseInLocation(format.layout, text, zone)
	return at, err == nil
}

// doubt returns an *Unclear if text could be another time than at.
func (c *clock) doubt(format timeFormat, at time.Time, text string) error {
	if format.order != "" && c.order == "" {
		if other, err := time.Parse(format.swapped, text); err == nil && other.Month() != at.Month() {
			return Unclearf("%q could be %s or %s; pass --date-order dmy or mdy", text, min(at.Month(), other.Month()), max(at.Month(), other.Month()))
		}
	}
	if !format.zoned && c.zone == nil {
		return Unclearf("time %q has no zone; pass --timezone, such as UTC or Asia/Shanghai", text)
	}
	return nil
}

// Day numbers that a spreadsheet gives to dates from 1982 to 2064, and to 1 January 1970.
const firstSheetDay, lastSheetDay, unixSheetDay = 30000, 60000, 25569

func (c *clock) number(text, whole, fraction string) (time.Time, error) {
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("time %.60q is too large", text)
	}
	if n == 0 {
		return unknownTime, nil
	}
	var billionths int64
	if fraction != "" {
		billionths, _ = strconv.ParseInt((fraction + "00000000")[:9], 10, 64) // nine digits always fit
	}
	unit := c.unit
	if unit == "" {
		if err := c.doubtNumber(text, n); err != nil {
			return time.Time{}, err
		}
		unit = UnitOf(n)
	}
	switch unit {
	case "ns":
		return time.Unix(0, n), nil
	case "us":
		return time.UnixMicro(n), nil
	case "ms":
		return time.UnixMilli(n), nil
	case "excel":
		seconds := (billionths*86400 + 5e8) / 1e9
		return c.parse(time.Unix((min(n, lastSheetDay)-unixSheetDay)*86400+seconds, 0).UTC().Format(time.DateTime))
	case "ymd":
		at, err := parseDigits(whole)
		if err != nil {
			return at, fmt.Errorf("time %.60q is not YYYYMMDD or YYYYMMDDhhmmss", text)
		}
		return c.parse(at.Format(time.DateTime))
	}
	return time.Unix(min(n, 1e12), billionths), nil // far ahead either way, without overflow
}

// doubtNumber looks at a source's first number, which may be a date rather than a Unix time.
func (c *clock) doubtNumber(text string, n int64) error {
	if c.numbered {
		return nil
	}
	if n >= firstSheetDay && n <= lastSheetDay {
		return Unclearf("time %q could be a spreadsheet's day number or Unix seconds; pass --time-unit excel or s", text)
	}
	if at, err := parseDigits(text); err == nil && at.Year() >= 1990 && at.Year() < 2100 {
		return Unclearf("time %q could be a date or Unix time; pass --time-unit ymd, s or ms", text)
	}
	c.numbered = true
	return nil
}

func parseDigits(text string) (time.Time, error) {
	if len(text) == len("20060102") {
		return time.Parse("20060102", text)
	}
	return time.Parse("20060102150405", text)
}

// UnitOf tells the unit of a Unix time from its size, which is sure for times after March 1973.
func UnitOf(n int64) string {
	switch {
	case n < 1e11:
		return "s"
	case n < 1e14:
		return "ms"
	case n < 1e17:
		return "us"
	}
	return "ns"
}

// IsDigits reports whether text is one or more of 0 to 9.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
