package layout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The usual values of a status column. A table is written with the first that its column can hold.
var (
	likeWords   = strings.Fields("1 like true liked yes y t on active add insert")
	unlikeWords = strings.Fields("0 unlike false unliked no n f off inactive remove removed delete deleted cancel canceled cancelled")
	// standingWords are the values of a soft-delete column on a row that counts.
	standingWords = []string{
		"", "0", "false", "no", "n", "f", "0000-00-00", "0000-00-00 00:00:00", "0000-00-00 00:00:00.000",
		"0000-00-00 00:00:00.000000", "1970-01-01 00:00:00", "1970-01-01 00:00:00.000", "1970-01-01 00:00:00.000000",
		"0001-01-01t00:00:00z",
	}
	// missingWords are how other programs write a soft-delete column that is not set.
	missingWords = strings.Fields("null nil none nan nat na n/a #n/a <na> -")
)

// Ops says what the values of an op column mean. Values are in lower case, and "" is a missing one.
type Ops struct {
	Like, Unlike []string
	// SoftDelete means that any value outside Like marks a row which counts as absent. Such a row is
	// not an unlike: it says nothing against another row of the same pair, whatever their times.
	SoftDelete bool
}

// CheckOpMap checks that every meaning in m is like or unlike.
func CheckOpMap(m Map) error {
	for _, entry := range m {
		if entry.To != "like" && entry.To != "unlike" {
			return fmt.Errorf("%q must be like or unlike", entry.To)
		}
	}
	return nil
}

func opsOf(column string, m Map) (ops Ops) {
	for _, entry := range m {
		if entry.To == "like" {
			ops.Like = append(ops.Like, strings.ToLower(entry.From))
		} else {
			ops.Unlike = append(ops.Unlike, strings.ToLower(entry.From))
		}
	}
	switch {
	case m != nil:
		return ops
	case marksDeletion(column):
		return Ops{Like: standingWords, SoftDelete: true}
	case Fold(column) == "op": // as in the API, where op is optional
		return Ops{Like: append(slices.Clone(likeWords), ""), Unlike: unlikeWords}
	}
	return Ops{Like: likeWords, Unlike: unlikeWords}
}

func (o Ops) likes(value string) (bool, error) {
	value = strings.ToLower(value)
	if slices.Contains(o.Like, value) {
		return true, nil
	}
	if slices.Contains(o.Unlike, value) {
		return false, nil
	}
	if n, err := strconv.ParseFloat(value, 64); err == nil && n == float64(int32(n)) && strconv.Itoa(int(n)) != value {
		return o.likes(strconv.Itoa(int(n))) // a column with gaps comes out of a data frame as 0.0 and 1.0
	}
	if o.SoftDelete {
		return slices.Contains(missingWords, value), nil
	}
	return false, fmt.Errorf("op %.40q is neither a like nor an unlike; list every value in --op-map, as in 1=like,2=unlike,NULL=unlike", value)
}

func (o Ops) String() string {
	if o.SoftDelete {
		return "rows where it is set are left out"
	}
	const shown = 3
	return fmt.Sprintf("like: %q, unlike: %q", o.Like[:min(shown, len(o.Like))], o.Unlike[:min(shown, len(o.Unlike))])
}
