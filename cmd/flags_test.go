// Package cmd_test keeps the commands and flags that have been released.
package cmd_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const released = "testdata/released.txt"

var update = flag.Bool("update", false, "add what is new to "+released)

var (
	helpFlag    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--?[\w-]+)(?: (\S+))?(?:$|  |\t)`)
	helpCommand = regexp.MustCompile(`(?m)^  ([a-z][\w-]*)  +[A-Z]`)
)

// flags lists a program's commands and flags, with their short forms and the types of their values.
func flags(t *testing.T, command ...string) (lines []string) {
	program, name := filepath.Join("..", ".build", "bin", command[0]), strings.Join(command, " ")
	out, err := exec.CommandContext(t.Context(), program, append(slices.Clone(command[1:]), "--help")...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s (has make build been run?): %v\n%s", name, err, out)
	}
	lines = append(lines, "command "+name)
	// The flags that all commands share are listed with the program.
	help, _, _ := strings.Cut(string(out), "Global Flags:")
	for _, f := range helpFlag.FindAllStringSubmatch(help, -1) {
		if lines = append(lines, strings.TrimSpace("flag "+name+" "+f[2]+" "+f[3])); f[1] != "" {
			lines = append(lines, "flag "+name+" "+f[1]+" for "+f[2])
		}
	}
	if len(command) == 1 {
		for _, sub := range helpCommand.FindAllStringSubmatch(help, -1) {
			lines = append(lines, flags(t, command[0], sub[1])...)
		}
	}
	return lines
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	text, err := os.ReadFile(released)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	present := slices.Concat(flags(t, "balancer-controller"), flags(t, "kubectl-balancer"))
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
	fresh := slices.DeleteFunc(present, func(line string) bool { return slices.Contains(promised, line) })
	if *update {
		all := slices.Sorted(slices.Values(append(promised, fresh...)))
		if err := os.WriteFile(released, []byte(strings.Join(all, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if len(fresh) > 0 {
		t.Errorf("these would become promises; accept them with -update:\n%s", strings.Join(fresh, "\n"))
	}
}
