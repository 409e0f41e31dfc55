package mysqltable

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// A column gives each value one text, whether it comes from a SELECT or from the binlog, and
// turns that text back into an argument. If the two differed, a pair could never be unliked.
type column struct {
	name       string
	family     string // "int", "varchar", …
	declared   string // "int(10) unsigned zerofill", "enum('a','b')", …
	charset    string
	nullable   bool
	hasDefault bool // other than NULL
	required   bool // an INSERT must give it a value

	width    int // the first number in the declaration
	labels   []string
	encoding encoding.Encoding // nil if the column holds UTF-8, or is not text
}

var (
	integerBits  = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
	textFamilies = strings.Fields("char varchar tinytext text mediumtext longtext varbinary tinyblob blob mediumblob longblob")
	timeFamilies = strings.Fields("datetime timestamp date")
	utf8Charsets = []string{"", "utf8", "utf8mb3", "utf8mb4", "ascii", "binary"}

	widthPattern = regexp.MustCompile(`^\w+\((\d+)`)
	labelPattern = regexp.MustCompile(`'((?:[^']|'')*)'`)
	decimalText  = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
)

// parseDeclaration fills in what follows from the declared type.
func (c *column) parseDeclaration() {
	if match := widthPattern.FindStringSubmatch(c.declared); match != nil {
		c.width, _ = strconv.Atoi(match[1]) // digits, and few
	}
	for _, match := range labelPattern.FindAllStringSubmatch(c.declared, -1) {
		c.labels = append(c.labels, strings.NewReplacer("''", "'", `\\`, `\`).Replace(match[1]))
	}
	if !slices.Contains(utf8Charsets, c.charset) && c.charset != "utf16" { // the web's utf16 has the other byte order
		c.encoding, _ = htmlindex.Get(c.charset) // followable reports one that is unknown
	}
}

func (c *column) isInteger() bool { return integerBits[c.family] > 0 || c.family == "bit" }
func (c *column) isUnsigned() bool {
	return strings.Contains(c.declared, " unsigned") || c.family == "bit"
}
func (c *column) isZeroFill() bool { return strings.HasSuffix(c.declared, " zerofill") }
func (c *column) isTime() bool     { return slices.Contains(timeFamilies, c.family) }

// followable reports whether fromBinlog knows the column's type.
func (c *column) followable() bool {
	if slices.Contains(textFamilies, c.family) {
		return c.encoding != nil || slices.Contains(utf8Charsets, c.charset)
	}
	return c.isInteger() || c.isTime() || c.family == "binary" || c.family == "enum" || c.family == "decimal" && !c.isZeroFill()
}

// selected is the expression whose result is the column's text.
func (c *column) selected() string {
	switch {
	case c.family == "binary":
		return "LOWER(HEX(" + quote(c.name) + "))"
	case c.family == "bit":
		return quote(c.name) + "+0"
	case c.isZeroFill(): // the driver would parse the zeros away
		return "CAST(" + quote(c.name) + " AS CHAR)"
	}
	return quote(c.name)
}

// fromBinlog returns the text of a value in a row event, which knows nothing of signs, labels,
// padding or character sets.
func (c *column) fromBinlog(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case []byte:
		return c.fromBytes(string(v))
	case string:
		return c.fromBytes(v)
	case int8:
		return c.fromInteger(int64(v))
	case int16:
		return c.fromInteger(int64(v))
	case int32:
		return c.fromInteger(int64(v))
	case int64:
		return c.fromInteger(v)
	}
	return c.padded(fmt.Sprint(value)) // unsigned, where the binlog has that metadata
}

func (c *column) fromBytes(raw string) string {
	if c.family == "binary" {
		return hex.EncodeToString([]byte(raw)) + strings.Repeat("00", max(c.width-len(raw), 0))
	}
	if c.encoding != nil {
		raw, _ = c.encoding.NewDecoder().String(raw) // replaces what it cannot decode, as the server does
	}
	return raw
}

func (c *column) fromInteger(n int64) string {
	switch bits := integerBits[c.family]; {
	case c.family == "enum" && n >= 1 && int(n) <= len(c.labels):
		return c.labels[n-1]
	case c.family == "enum":
		return ""
	case !c.isUnsigned():
		return strconv.FormatInt(n, 10)
	case bits > 0 && bits < 64:
		n &= 1<<bits - 1
	}
	return c.padded(strconv.FormatUint(uint64(n), 10))
}

func (c *column) padded(digits string) string {
	if c.isZeroFill() {
		return strings.Repeat("0", max(c.width-len(digits), 0)) + digits
	}
	return digits
}

// placeholder keeps a decimal from being compared as a float.
func (c *column) placeholder() string {
	if c.family == "decimal" {
		return "CAST(? AS DECIMAL(65,20))"
	}
	return "?"
}

// argument returns the value whose text this is, or an error if the column can have none.
func (c *column) argument(text string) (value any, err error) {
	value, fits := text, true
	switch {
	case c.isInteger() && c.isUnsigned():
		n, err := strconv.ParseUint(text, 10, 64)
		value, fits = n, err == nil && c.padded(strconv.FormatUint(n, 10)) == text
	case c.isInteger():
		n, err := strconv.ParseInt(text, 10, 64)
		value, fits = n, err == nil && strconv.FormatInt(n, 10) == text
	case c.family == "decimal":
		fits = decimalText.MatchString(text)
	case c.family == "binary":
		raw, err := hex.DecodeString(text)
		value, fits = raw, err == nil && len(raw) == c.width
	case c.family == "varbinary":
		value = []byte(text)
	case c.family == "enum":
		fits = slices.ContainsFunc(c.labels, func(label string) bool { return strings.EqualFold(label, text) })
	default:
		fits = c.canSpell(text)
	}
	if !fits {
		return nil, fmt.Errorf("column %s, of type %s, cannot hold %.80q", quote(c.name), c.declared, text)
	}
	return value, nil
}

func (c *column) canSpell(text string) bool {
	if c.encoding != nil {
		_, err := c.encoding.NewEncoder().String(text)
		return err == nil
	}
	highest, limited := map[string]rune{"ascii": 0x7F, "utf8": 0xFFFF, "utf8mb3": 0xFFFF}[c.charset]
	return !limited || !strings.ContainsFunc(text, func(r rune) bool { return r > highest })
}
