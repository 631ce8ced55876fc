package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```$")
	// age is the last column of a table.
	age = regexp.MustCompile(`(?m) +[0-9][0-9ms]*[ms]$`)
)

// followTasks does what the task pages say, one after another, and checks what each promises.
func (s *scenario) followTasks() {
	var err error
	s.observer, err = observe.StartByPool(s.ctx, s.cluster.Client, s.ns)
	s.must(err)

	s.followPage("spot.md")
	onFallback := func(at observe.Sample) bool { return at.Targets["on-demand"].Available == 6 }
	served := s.record().From(func(at observe.Sample) bool { return at.Available() >= 6 })
	if !slices.ContainsFunc(served, onFallback) || served.Fewest() < 6 {
		s.Fatalf("want a fallback, and never fewer than 6 available, have:\n%s", served)
	}

	// Those 6 pods run on, and this page adds one.
	s.must(s.observer.Reset(s.ctx))
	s.followPage("drains.md")
	replaced := func(at observe.Sample) bool { return at.Available() == 8 }
	served = s.record().From(func(at observe.Sample) bool { return at.Available() >= 7 })
	if !slices.ContainsFunc(served, replaced) || served.Fewest() < 7 {
		s.Fatalf("want the replacement available before the drained pod goes, have:\n%s", served)
	}

	s.followPage("balance.md")
}

// followPage runs the sh blocks of a task page. A block of text must be how the output of the one before it ends.
func (s *scenario) followPage(name string) {
	page, err := os.ReadFile(cluster.Path("docs", "tasks", name))
	s.must(err)
	folder := s.TempDir()
	s.must(os.Symlink(cluster.Path("config"), filepath.Join(folder, "config")))
	var output []byte
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		if block[1] == "text" {
			if !strings.HasSuffix(age.ReplaceAllString(string(output), ""), age.ReplaceAllString(block[2], "")) {
				s.Fatalf("%s shows\n%s\nand the commands print\n%s", name, block[2], output)
			}
			continue
		}
		shell := exec.CommandContext(s.ctx, "sh", "-ec", block[2])
		shell.Dir, shell.Env = folder, s.cluster.Env()
		shell.Env = append(shell.Env, "PATH="+strings.Join([]string{cluster.Path(".build", "bin"), filepath.Dir(s.cluster.KubectlPath()), os.Getenv("PATH")}, string(os.PathListSeparator)))
		if output, err = shell.CombinedOutput(); err != nil {
			s.Fatalf("%s: %s\n%v:\n%s", name, block[2], err, output)
		}
	}
}
