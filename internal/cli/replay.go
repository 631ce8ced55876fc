package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/render"
	"github.com/evenkeel/evenkeel/internal/cli/replay"
)

type replayOptions struct {
	inputOptions
	replay.Options
	trace, svg, output string
}

func (a *app) replay() *cobra.Command {
	o := replayOptions{inputOptions: inputOptions{offline: true}}
	var replicas int64
	cmd := &cobra.Command{
		Use:   "replay (-f FILE... | -k FOLDER) --trace FOLDER",
		Short: "Play Balancers through a history of capacity, with no cluster, and compare their availability and cost",
		Example: `  kubectl balancer replay -f config/samples/replay/balancers.yaml --trace config/samples/replay/week.csv
  kubectl balancer replay -f web.yaml --trace history --notice 2m --svg web.svg`,
		Args:              operands(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("replicas") {
				o.Replicas = &replicas
			}
			const day = 24 * time.Hour
			switch {
			case o.Tick < time.Second || o.Tick > day:
				return errors.New("--tick must be from 1s to 24h")
			case o.Start < 0 || o.Start > day, o.Notice < 0 || o.Notice > day:
				return errors.New("--start and --notice must be from 0s to 24h")
			case o.Replicas != nil && (replicas < 1 || replicas > balancer.Unlimited):
				return fmt.Errorf("--replicas must be from 1 to %d", balancer.Unlimited)
			}
			return a.printReplays(o)
		},
	}
	o.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.trace, "trace", "", "A folder with a file TARGET.json for each target that is limited, or a CSV of time, target and capacity")
	flags.DurationVar(&o.Start, "start", 2*time.Minute, "How long a replica takes to become available")
	flags.DurationVar(&o.Notice, "notice", 0, "How long beforehand a loss is known, to a Balancer with spec.evacuation")
	flags.DurationVar(&o.Tick, "tick", 30*time.Second, "The time between decisions")
	flags.Int64Var(&replicas, "replicas", 0, "The demand, in place of the manifests'")
	flags.StringVar(&o.svg, "svg", "", "Draw the replicas over time in this file")
	addOutput(cmd, &o.output)
	utilruntime.Must(cmd.MarkFlagRequired("trace"))
	return cmd
}

func (a *app) printReplays(o replayOptions) error {
	file, err := a.readManifests(o.inputOptions)
	if err != nil {
		return err
	}
	history, err := replay.Read(o.trace)
	if err != nil {
		return fmt.Errorf("--trace: %w", err)
	}
	results, err := replay.All(file, history, o.Options)
	if err != nil {
		return err
	}
	if o.svg != "" {
		var picture bytes.Buffer
		if err = replay.WriteSVG(&picture, results); err == nil {
			err = os.WriteFile(o.svg, picture.Bytes(), 0o644)
		}
		if err != nil {
			return fmt.Errorf("--svg: %w", err)
		}
	}
	if o.output != "" {
		return show(a, results, nil, o.output, false)
	}
	return render.Print(a.Out, func(t render.Terminal) []render.Line { return t.Replays(results, history.Length, o.Rules) })
}
