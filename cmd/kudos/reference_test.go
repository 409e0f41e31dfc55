package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/cli.md")

const (
	referencePath = "../../docs/cli.md"
	referenceMark = "<!-- The rest is generated: go test ./cmd/kudos -run Reference -update -->\n"
)

// commonFlags are described once, in the written part of the page.
var commonFlags = map[string]bool{"server": true, "key": true, "json": true}

func TestTheReferenceIsTrue(t *testing.T) {
	page, err := os.ReadFile(referencePath)
	apitest.Must(t, err)
	written, generated, _ := strings.Cut(string(page), referenceMark)
	if want := reference(newParser().Model.Node); *update {
		apitest.Must(t, os.WriteFile(referencePath, []byte(written+referenceMark+want), 0o600))
	} else if generated != want {
		t.Error("docs/cli.md is out of date; run: go test ./cmd/kudos -run Reference -update")
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, command := range newParser().Model.Children {
		_, examples := splitHelp(command)
		if len(examples) == 0 {
			t.Errorf("%s has no example", command.FullPath())
		}
		for _, example := range examples {
			line, _, _ := strings.Cut(example, " > ")
			if _, err := newParser().Parse(strings.Fields(line)[1:]); err != nil {
				t.Errorf("%s: %v", example, err)
			}
		}
	}
}

func splitHelp(command *kong.Node) (prose string, examples []string) {
	prose, rest, found := strings.Cut(command.Detail, "Examples:\n\n\t")
	if found {
		examples = strings.Split(rest, "\n\t")
	}
	return strings.TrimSpace(command.Help + "\n" + prose), examples
}

func reference(root *kong.Node) string {
	var page strings.Builder
	page.WriteString("\n## Commands\n\n| Command | Does |\n|---|---|\n")
	for _, command := range root.Children {
		fmt.Fprintf(&page, "| [%s](#kudos-%[1]s) | %s |\n", command.Name, command.Help)
	}
	for _, command := range root.Children {
		describeCommand(&page, "##", command)
	}
	return page.String()
}

func describeCommand(page *strings.Builder, heading string, command *kong.Node) {
	prose, examples := splitHelp(command)
	fmt.Fprintf(page, "\n%s %s\n\n`%s`\n\n%s\n", heading, command.FullPath(), synopsis(command), markdown(prose))
	if examples != nil {
		fmt.Fprintf(page, "\n```sh\n%s\n```\n", strings.Join(examples, "\n"))
	}
	var rows string
	for _, arg := range command.Positional {
		rows += fmt.Sprintf("| `%s` | | %s |\n", strings.ToUpper(arg.Name), markdown(arg.Help))
	}
	for _, f := range command.Flags {
		if !commonFlags[f.Name] {
			rows += flagRow(f)
		}
	}
	if rows != "" {
		page.WriteString("\n| Argument or flag | Default | Meaning |\n|---|---|---|\n" + rows)
	}
	for _, child := range command.Children {
		describeCommand(page, heading+"#", child)
	}
}

func synopsis(command *kong.Node) string {
	text := command.FullPath() + when(len(command.Children) > 0, " COMMAND")
	for _, arg := range command.Positional {
		name := strings.ToUpper(arg.Name) + when(arg.IsSlice(), "…")
		text += " " + when(!arg.Required, "[") + name + when(!arg.Required, "]")
	}
	for _, f := range command.Flags {
		text += when(commonFlags[f.Name], " [--"+f.Name+"]")
	}
	return text
}

func flagRow(f *kong.Flag) string {
	name, meaning := "--"+f.Name, markdown(f.Help)
	if !f.IsBool() {
		name += " " + strings.ReplaceAll(placeholder(f), "|", `\|`)
	}
	if len(f.Envs) == 0 || f.Envs[0] == "-" {
		meaning += " It has no variable."
	} else if f.Envs[0] != "KUDOS_"+strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_")) {
		meaning += " Its variable is `" + f.Envs[0] + "`."
	}
	return fmt.Sprintf("| `%s` | %s | %s |\n", name, when(f.Default != "", "`"+f.Default+"`")+when(f.Required, "required"), meaning)
}

func placeholder(f *kong.Flag) string {
	byType := map[string]string{"[]string": "A,B", "time.Duration": "DURATION", "int": "N", "int64": "N"}
	return cmp.Or(f.PlaceHolder, byType[f.Target.Type().String()], strings.ToUpper(f.Name[strings.LastIndex(f.Name, "-")+1:]))
}

var flagName = regexp.MustCompile(`--[a-z][a-z-]*`)

func markdown(text string) string { return flagName.ReplaceAllString(text, "`$0`") }
