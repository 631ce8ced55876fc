package compat

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	root   = flag.String("root", "../..", "the checkout to describe")
	update = flag.Bool("update", false, "add what is new to testdata/added.txt")
)

func run(t *testing.T, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = *root
	var problems strings.Builder
	cmd.Stderr = &problems
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &problems)
	}
	if len(out) == 0 {
		return problems.String() // where the flag package prints its help
	}
	return string(out)
}

var (
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--?[\w-]+)(?: (\S+))?(?:$|  |\t)`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*)  +[A-Z]`)
)

// flags lists a program's commands and flags, with their short forms and the types of their values.
func flags(t *testing.T, folder string, command ...string) (lines []string) {
	help, name := run(t, slices.Concat([]string{folder + "/" + command[0]}, command[1:], []string{"--help"})...), strings.Join(command, " ")
	lines = append(lines, "command "+name)
	// The flags that all commands share are listed with the program.
	help, _, _ = strings.Cut(help, "Global Flags:")
	for _, f := range helpFlag.FindAllStringSubmatch(help, -1) {
		if lines = append(lines, strings.TrimSpace("flag "+name+" "+f[2]+" "+f[3])); f[1] != "" {
			lines = append(lines, "flag "+name+" "+f[1]+" for "+f[2])
		}
	}
	if len(command) == 1 {
		for _, sub := range helpCommand.FindAllStringSubmatch(help, -1) {
			lines = append(lines, flags(t, folder, command[0], sub[1])...)
		}
	}
	return lines
}

func recorded(t *testing.T, name string) []string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

// testdata/1d0fb98.txt describes that release, and testdata/added.txt what has been released since. No line may go.
func TestReleasedNamesAndFlagsRemain(t *testing.T) {
	folder := t.TempDir()
	run(t, "go", "build", "-ldflags=-s -w", "-o", folder, "./cmd/...")
	present := map[string]bool{}
	for _, line := range slices.Concat(goNames(t), flags(t, folder, "balancer-controller"), flags(t, folder, "kubectl-balancer")) {
		present[line] = true
	}

	added := recorded(t, "added.txt")
	for _, line := range append(recorded(t, "1d0fb98.txt"), added...) {
		if !present[line] {
			t.Errorf("released, and now gone or changed: %s", line)
		}
		delete(present, line)
	}
	fresh := slices.Sorted(maps.Keys(present))
	if *update {
		if err := os.WriteFile("testdata/added.txt", []byte(strings.Join(append(added, fresh...), "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if len(fresh) > 0 {
		t.Errorf("these would become promises; move them under internal/, or accept them with -update:\n%s", strings.Join(fresh, "\n"))
	}
}

func TestInternalPackagesDoNotImportControllers(t *testing.T) {
	for line := range strings.Lines(run(t, "go", "list", "-deps", "./internal/...")) {
		if strings.HasPrefix(line, module+"controllers") {
			t.Errorf("a package under internal/ depends on %s", line)
		}
	}
}
