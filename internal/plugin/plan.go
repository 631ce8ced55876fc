package plugin

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/internal/manifest"
	"github.com/evenkeel/evenkeel/internal/plugin/preview"
	"github.com/evenkeel/evenkeel/internal/render"
)

type planOptions struct {
	kustomization, output             string
	files, current, blocked, evacuate []string
	offline, recursive                bool
}

func (a *app) plan() *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan (-f FILE... | -k FOLDER)",
		Short: "Show step by step what applying manifests would do, and change nothing",
		Example: `  # Start from the cluster as it is
  kubectl balancer plan -f web.yaml

  # With no cluster: what if the spot pool were lost?
  kubectl balancer plan -f web.yaml --current spot=100,on-demand=0 --blocked spot

  # What if every spot node got a notice, and no other spot node could be had?
  kubectl balancer plan -f web.yaml --evacuate spot --blocked spot`,
		Args:              operands(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.offline = cmd.Flags().Changed("current")
			return a.printPlans(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.VarP((*paths)(&o.files), "filename", "f", "A manifest, as YAML or JSON, or a folder of them; - is standard input. It may be repeated")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "Also read the folders within those of -f")
	flags.StringVarP(&o.kustomization, "kustomize", "k", "", "Build this kustomization folder, in place of -f")
	flags.StringSliceVar(&o.current, "current", nil, "Use no cluster, and start from these replicas, such as a=100,b=0; targets left out have none")
	flags.StringSliceVar(&o.blocked, "blocked", nil, "Suppose that these targets or groups lose their replicas and can start no more")
	flags.StringSliceVar(&o.evacuate, "evacuate", nil, "Suppose that every node of these targets or groups gets a notice; with --blocked, that no other node can be had")
	addOutput(cmd, &o.output)
	utilruntime.Must(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	utilruntime.Must(cmd.MarkFlagDirname("kustomize"))
	return cmd
}

// paths is a string flag that keeps each value that it is given.
type paths []string

func (*paths) Type() string     { return "string" }
func (p *paths) String() string { return strings.Join(*p, ",") }

func (p *paths) Set(path string) error {
	*p = append(*p, path)
	return nil
}

func (a *app) printPlans(ctx context.Context, o planOptions) error {
	// A pipe may take its time, so it is read before the clock starts.
	input, err := a.readInput(o)
	if err != nil {
		return err
	}
	var plans []preview.Plan
	if err := withinLimits(func() error {
		worlds, err := a.worlds(ctx, input, o)
		if err == nil {
			plans = preview.RunAll(worlds, time.Now())
		}
		return err
	}); err != nil {
		return err
	}
	for i, plan := range plans {
		if err := a.show(plan, o.output, i > 0); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) readInput(o planOptions) (input *manifest.Input, err error) {
	switch {
	case o.kustomization == "" && len(o.files) == 0:
		return nil, errors.New(`"filename" not set: give -f FILE or -k FOLDER`)
	case o.kustomization != "" && (len(o.files) > 0 || o.recursive):
		return nil, errors.New("-k cannot go with -f or -R")
	}
	input = &manifest.Input{Kustomization: o.kustomization}
	for _, path := range o.files {
		if path == "-" {
			err = input.Add(a.In, "standard input")
		} else {
			err = input.AddPath(path, o.recursive)
		}
		if err != nil {
			return nil, err
		}
	}
	return input, nil
}

func (a *app) show(plan preview.Plan, format string, follows bool) error {
	if format == "json" {
		return writeJSON(a.Out, plan)
	}
	return render.Print(a.Out, func(t render.Terminal) []render.Line {
		if follows {
			return append([]render.Line{nil}, t.Plan(plan)...)
		}
		return t.Plan(plan)
	})
}
