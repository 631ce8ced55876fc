// Command demo plays a move and a spot reclaim on the local cluster, draws them
// live, and fails if what it observes breaks a guarantee.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/internal/cli/render"
)

func main() {
	svg := flag.String("svg", "", "also draw the run in this `file`")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *svg)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, svg string) (err error) {
	say(render.Bold, "Starting etcd, the API server, the controller manager and the scheduler on loopback")
	say(render.Dim, "Without micromamba, the first start downloads them.")
	c, err := cluster.Start(ctx, cluster.Options{Name: "demo"})
	if err != nil {
		return err
	}
	defer func() {
		say(render.Dim, "Removing the cluster. `make cluster` starts one to play with.")
		err = errors.Join(err, c.Stop())
	}()

	s := &stage{cluster: c}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	move, err := s.move(ctx)
	if err != nil {
		return err
	}
	reclaim, err := s.reclaim(ctx)
	if err != nil || svg == "" {
		return err
	}
	return os.WriteFile(svg, picture(move, reclaim), 0o644)
}

// say prints a paragraph.
func say(style render.Style, format string, args ...any) {
	t := render.Detect(os.Stdout)
	fmt.Print("\n", t.Format(t.Wrap(render.Span{Text: fmt.Sprintf(format, args...), Style: style})))
}
