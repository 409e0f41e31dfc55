package textfile_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/textfile"
)

func options(t testing.TB, columns string) textfile.Options {
	t.Helper()
	parsed, err := layout.ParseColumns(columns)
	if err != nil {
		t.Fatal(err)
	}
	return textfile.Options{Options: layout.Options{Space: "posts", Columns: parsed, Kinds: []string{"like", "love"}}}
}

func read(t testing.TB, text string, o textfile.Options) (rows []layout.Row, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "likes")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := textfile.Open(t.Context(), path, o)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	err = file.Read(t.Context(), func(row layout.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// expect takes each row as "user item kind seconds", or as "LINE: part of the cause".
func expect(t *testing.T, text string, o textfile.Options, want ...string) {
	t.Helper()
	rows, err := read(t, text, o)
	if err != nil || len(rows) != len(want) {
		t.Fatalf("got %+v, %v; want %q", rows, err, want)
	}
	for i, row := range rows {
		got := fmt.Sprint(row.User, " ", row.Item, " ", row.Kind, " ", int64(row.At/1e6))
		if row.Deleted {
			got = "deleted"
		}
		if row.Refused != nil {
			got = fmt.Sprintf("%d: %v", row.Place.Line, row.Refused)
		}
		if got != want[i] && (row.Refused == nil || !strings.HasPrefix(got, want[i])) {
			t.Errorf("row %d is %q, want %q", i, got, want[i])
		}
	}
}

const clean = "user_id,post_id,like_time\nJosé,007,1700000000\n2,9007199254740993,1700000001\n"

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func savedForms() map[string]string {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	semicolons := strings.ReplaceAll(clean, ",", ";")
	return map[string]string{
		"clean":           clean,
		"semicolons":      semicolons,
		"separator hint":  "sep=;\n" + semicolons,
		"tabs":            strings.ReplaceAll(clean, ",", "\t"),
		"padding":         strings.ReplaceAll(clean, ",", " , "),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last newline": strings.TrimSpace(clean),
		"byte-order mark": "\uFEFF" + clean,
		"UTF-16":          utf16,
		"gzip":            gzipped(clean),
		"letter case":     strings.Replace(clean, "user_id,post_id,like_time", "User ID,POST_ID,likeTime", 1),
		"empty rows":      "\n" + strings.ReplaceAll(clean, "\n", "\n,,\n\n"),
		"empty column":    strings.ReplaceAll(clean, "\n", ",\n"),
		"title":           "Likes, by user;;\nExported 2024-05-06;;\n;;\n" + semicolons,
		"joined files":    strings.Replace(clean, "\n2,", "\n\uFEFFuser_id,post_id,like_time\n2,", 1),
		"quotes": `"note","userId","movieId","timestamp"` + "\n" + `"a ""b"",` + "\n" + `c","José","007","1700000000"` + "\n" +
			`,"2","9007199254740993","1700000001"`,
		"JSON Lines": `{"user":"Jos\u00e9","item":"007","at":"2023-11-14T23:13:20+01:00"}` + "\r\n\r\n" +
			`{"AT":1700000001000, "Item":9007199254740993, "tags":{"user":1}, "User":2}`,
	}
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	want := []string{"José 007 like 1700000000", "2 9007199254740993 like 1700000001"}
	for name, text := range savedForms() {
		t.Run(name, func(t *testing.T) { expect(t, text, options(t, ""), want...) })
	}
	legacy, _ := charmap.Windows1252.NewEncoder().String(clean)
	o := options(t, "")
	expect(t, legacy, o, `2: user "Jos\xe9" is not UTF-8`, want[1])
	o.Encoding = charmap.Windows1252
	expect(t, legacy, o, want...)
	expect(t, clean, options(t, "user,item,at"), want...)
	expect(t, "José::007::9::1700000000\n2::9007199254740993::1::1700000001\n", options(t, "user,item,-,at"), want...)
}

func TestAnUnclearFileIsRefusedWithTheFlagThatSettlesIt(t *testing.T) {
	late := clean + strings.Repeat("3,4,1700000000\n", 5000)
	for _, c := range []struct{ text, columns, flag string }{
		{"user,item,at\na,b,03/04/2024 10:00Z\n", "", "--date-order"},
		{"user,item,at\na,b,2024-03-04 10:00:00\n", "", "--timezone"},
		{late + "a,b,2024-03-04 10:00:00\n", "", "--timezone"},
		{"user,item,at\na,b,45355.5\n", "", "--time-unit"},
		{"user,item,at\na,b,20240304\n", "", "--time-unit"},
		{"user_id,post_id,comment_id\n1,2,3\n", "", "--columns item="},
		{"user_id,post_id,status\n1,2,0\n", "", "op=status"},
		{"uid,pid,deleted_at\n1,2,\n", "user=uid,item=pid", "op=deleted_at"},
		{"user_id,target_id,target_type\n1,2,post\n", "", "space=target_type"},
		{"user_id,post_id,updated_at\n1,2,3\n", "", "at=updated_at"},
		{"1,2\n3,4\n", "", "--columns"},
		{"1,2,3\n", "user,item", "--columns"},
		{"1,2;3\n", "user,item", "--delimiter"},
		{"who,what\n1,2\n", "user,item", "--header"},
		{"user,item\n1,1.23457E+18\n", "", "--exact-ids"},
		{"space,user,item\nvideos,1,2\n", "", "--space"},
		{strings.Repeat(`{"user":1,"item":2}`+"\n", 100) + `{"user":1,"item":3,"deleted":true}`, "", "op=deleted"},
	} {
		_, err := read(t, c.text, options(t, c.columns))
		if _, unclear := errors.AsType[*layout.Unclear](err); !unclear || !strings.Contains(err.Error(), c.flag) {
			t.Errorf("%.60q: got %v, want a refusal that names %s", c.text, err, c.flag)
		}
	}
}

func TestABadRowIsNamedByLineAndCostsNoOther(t *testing.T) {
	expect(t, "user,item,at\nNULL,p,\n\\N,p,\n\"a,p,\nb,p,soon\nc,p\nd,p,1,2\ne,p,NULL\nf,p,4102444800\n", options(t, ""),
		"2: user is empty", "3: user is empty", "4: a quote is never closed", `5: time "soon"`, "6: expected 3 fields",
		"7: expected 3 fields", "e p like 0", "9: time 2100")
	expect(t, "user,item\n\"a\nb\",p\nc,p\n", options(t, ""), "2: user has a line break", "c p like 0")
	expect(t, `{"user":"NULL","item":1}
{"user":1.0,"item":1}
{"user":"a","USER":"b","item":1}
{"user":"\ud800","item":1}
{"user":"a","item":1}{"user":"b","item":1}
{"user":"a","item":1,"kind":"meh"}
{"user":"a","ite`, options(t, ""), "NULL 1 like 0", `2: "user" is 1.0`, "3: ", "4: ", "5: text follows", `6: kind "meh"`, "7: ")
}

func TestACutArchiveIsAnErrorNotAShorterFile(t *testing.T) {
	packed := gzipped(clean)
	if rows, err := read(t, packed[:len(packed)-12], options(t, "")); err == nil {
		t.Fatalf("got %v and no error", rows)
	}
}

func TestMySQLBatchOutputIsUnescaped(t *testing.T) {
	o := options(t, "")
	o.Zone = time.UTC
	expect(t, "id\tnote\tuser_id\tpost_id\tlike_time\n1\t\"so\\n\ta\\\\b\t5\t2023-11-14 22:13:20\n2\tNULL\tNULL\t5\tNULL\n3\t\tc\t5\t0000-00-00 00:00:00\n",
		o, `a\b 5 like 1700000000`, "3: user is empty", "c 5 like 0")
}

func TestStatusColumnsMeanWhatTheirNamesSay(t *testing.T) {
	expect(t, "user,item,status\na,p,1\nb,p,FALSE\nc,p,Unlike\nd,p,2\ne,p,\n", options(t, "op=status"),
		"a p like 0", "b p  0", "c p  0", `5: op "2"`, `6: op ""`)
	expect(t, "user,item,is_deleted\na,p,1\nb,p,0\n", options(t, "op=is_deleted"), "deleted", "b p like 0")
	expect(t, "user,item,deleted_at\na,p,2024-01-01 00:00:00\nb,p,NULL\n", options(t, "op=deleted_at"), "deleted", "b p like 0")
	expect(t, "user,item,status\na,p,1.0\nb,p,0E+00\nc,p,0.5\n", options(t, "op=status"), "a p like 0", "b p  0", `4: op "0.5"`)
	expect(t, "user,item,is_deleted\na,p,1.0\nb,p,0.0\nc,p,NaN\n", options(t, "op=is_deleted"), "deleted", "b p like 0", "c p like 0")
	expect(t, "user,item,deleted_at\na,p,None\nb,p,NaT\n", options(t, "op=deleted_at"), "a p like 0", "b p like 0")
	expect(t, "user,item,status\na,p,0\n", options(t, "-=status"), "a p like 0")
	o := options(t, "op=status,kind=type")
	o.OpMap, _ = layout.ParseMap("0=like,1=unlike")
	o.KindMap, _ = layout.ParseMap("2=Love")
	expect(t, "user,item,status,type\na,p,0,2\nb,p,1,2\nc,p,true,2\n", o, "a p love 0", "b p  0", `4: op "true"`)
}

func FuzzAnyFileGivesValidRowsOrRefusals(f *testing.F) {
	for _, text := range savedForms() {
		f.Add(text, false)
	}
	f.Add("a\t\"b\\t\t3\n\"x\",\"y\n", true)
	f.Fuzz(func(t *testing.T, text string, byPosition bool) {
		o := options(t, map[bool]string{true: "user,item,at"}[byPosition])
		rows, _ := read(t, text, o)
		for _, row := range rows {
			if row.Refused == nil && (row.Check() != nil || row.At < 0) || row.Place.Line < 1 {
				t.Fatalf("accepted %+v", row)
			}
		}
	})
}

func FuzzAnExportImportsBackUnchanged(f *testing.F) {
	for _, id := range []string{"007", "=1+1", "'=1", "''@a", "'", " a ", `a"b`, "a;=b", "NULL", `\N`, "-5", "42.0", " =x", "user", "\uFEFFa", "{}"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		want := layout.Like{Pair: like.Pair{Space: "posts", Item: id, User: id}, Kind: "love", At: 1700000000123000}
		if want.Check() != nil {
			return
		}
		for _, format := range []string{"csv", "jsonl"} {
			var out strings.Builder
			w := textfile.NewWriter(&out, format)
			if err := errors.Join(w.Write(want), w.Flush()); err != nil {
				t.Fatal(err)
			}
			if rows, err := read(t, out.String(), options(t, "")); err != nil || len(rows) != 1 || rows[0].Like != want || rows[0].Refused != nil {
				t.Fatalf("%q came back as %+v, %v", out.String(), rows, err)
			}
			_, cell, _ := strings.Cut(out.String(), "\nposts,")
			if format == "csv" && slices.Contains([]byte("=+-@"), strings.TrimLeft(strings.TrimPrefix(cell, `"`), " ")[0]) {
				t.Fatalf("%q has a formula", out.String())
			}
		}
	})
}
