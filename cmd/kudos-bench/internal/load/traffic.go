package load

import (
	"bufio"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

const (
	items     = 1_000_000
	users     = 1_000_000
	viewers   = 20_000
	strangers = 1_000_000_000
	feedItems = 20
)

// Traffic makes up the requests of a site. Items are log-uniform, which is close to Zipf's law with
// exponent 1, and item 1 is the most liked. Users are uniform.
type Traffic struct {
	Space   string
	Prefix  string // starts every id
	IDBytes int    // ids are padded to this length
}

// ID appends the id of a numbered item or user.
func (t Traffic) ID(to []byte, prefix string, n int) []byte {
	start := len(to)
	to = strconv.AppendInt(append(append(to, t.Prefix...), prefix...), int64(n), 10)
	if len(to)-start >= t.IDBytes {
		return to
	}
	// The padding follows from the number, and compresses no better than a real long id.
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	var noise rand.PCG
	noise.Seed(uint64(n), uint64(prefix[0]))
	for to = append(to, '-'); len(to)-start < t.IDBytes; {
		to = append(to, letters[noise.Uint64()%uint64(len(letters))])
	}
	return to
}

// Name returns the id of a numbered item or user.
func (t Traffic) Name(prefix string, n int) string { return string(t.ID(nil, prefix, n)) }

// Item appends a random item.
func (t Traffic) Item(to []byte, r *rand.Rand) []byte {
	return t.ID(to, "p", int(math.Exp(r.Float64()*math.Log(items))))
}

// User appends a random user.
func (t Traffic) User(to []byte, r *rand.Rand) []byte { return t.ID(to, "u", 1+r.IntN(users)) }

// Viewer appends one of the users who read.
func (t Traffic) Viewer(to []byte, r *rand.Rand) []byte { return t.ID(to, "u", 1+r.IntN(viewers)) }

// Path starts a path in the space.
func (t Traffic) Path(r *Request, rest string) []byte {
	return append(append(append(r.Path, "/v1/spaces/"...), t.Space...), rest...)
}

// Like is any user liking any item.
func (t Traffic) Like(r *Request) {
	r.Method = "PUT"
	r.Path = t.User(append(t.Item(t.Path(r, "/items/"), r.Rand), "/likes/"...), r.Rand)
}

// Viral is a new user liking item 1.
func (t Traffic) Viral(r *Request) {
	t.Count(r)
	r.Method = "PUT"
	r.Path = t.ID(append(r.Path, "/likes/"...), "v", r.Rand.IntN(strangers))
}

// Count reads item 1.
func (t Traffic) Count(r *Request) { r.Path = t.ID(t.Path(r, "/items/"), "p", 1) }

// Feed reads the counts of 20 items, and whether the viewer likes each.
func (t Traffic) Feed(r *Request) {
	r.Path = t.Viewer(t.Path(r, "/items?viewer="), r.Rand)
	for range feedItems {
		r.Path = t.Item(append(r.Path, "&id="...), r.Rand)
	}
}

// Row appends "user,item" of a random like.
func (t Traffic) Row(to []byte, _ int, r *rand.Rand) []byte {
	return t.Item(append(t.User(to, r), ','), r)
}

// CSVColumns says what WriteCSV writes, in the words of kudos import.
const CSVColumns = "user,item,at"

// TimeOfRow is the time that WriteCSV gives like n.
func TimeOfRow(n int) time.Time { return time.Date(2015, 1, 1, 0, 0, n, 0, time.UTC) }

// WriteCSV writes a file of likes, a second apart. Row appends the "user,item" of like n.
func WriteCSV(path string, likes int, row func(to []byte, n int, r *rand.Rand) []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(uint64(likes), 1))
	for n := range likes {
		line := append(row(out.AvailableBuffer(), n, random), ',')
		_, _ = out.Write(append(TimeOfRow(n).AppendFormat(line, time.RFC3339), '\n')) // Flush reports it
	}
	return errors.Join(out.Flush(), file.Close())
}
