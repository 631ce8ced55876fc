package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/internal/manifest"
	"github.com/evenkeel/evenkeel/internal/plugin/preview"
	"github.com/evenkeel/evenkeel/internal/render"
)

type planOptions struct {
	file, output               string
	current, blocked, evacuate []string
	offline                    bool
}

func (a *app) plan() *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show step by step what applying a manifest would do, and change nothing",
		Example: `  # Start from the cluster as it is
  kubectl balancer plan -f web.yaml

  # With no cluster: what if the spot pool were lost?
  kubectl balancer plan -f web.yaml --current spot=100,on-demand=0 --blocked spot

  # What if every spot node got a notice, and no other spot node could be had?
  kubectl balancer plan -f web.yaml --evacuate spot --blocked spot`,
		Args:              operands(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.output != "" && o.output != "json" {
				return fmt.Errorf("--output %q: the only format is json", o.output)
			}
			o.offline = cmd.Flags().Changed("current")
			worlds, err := a.worlds(cmd.Context(), o)
			if err != nil {
				return err
			}
			for i, world := range worlds {
				if err := a.show(preview.Run(*world, time.Now()), o.output, i > 0); err != nil {
					return err
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.file, "filename", "f", "", "The manifest, as YAML or JSON; - is standard input")
	flags.StringSliceVar(&o.current, "current", nil, "Use no cluster, and start from these replicas, such as a=100,b=0; targets left out have none")
	flags.StringSliceVar(&o.blocked, "blocked", nil, "Suppose that these targets or groups lose their replicas and can start no more")
	flags.StringSliceVar(&o.evacuate, "evacuate", nil, "Suppose that every node of these targets or groups gets a notice; with --blocked, that no other node can be had")
	flags.StringVarP(&o.output, "output", "o", "", "Print json in place of tables")
	utilruntime.Must(cmd.MarkFlagRequired("filename"))
	utilruntime.Must(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// worlds builds the starting point of each Balancer in the file.
func (a *app) worlds(ctx context.Context, o planOptions) (worlds []*preview.World, err error) {
	namespace := cmp.Or(*a.flags.Namespace, metav1.NamespaceDefault)
	if !o.offline {
		if namespace, _, err = a.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return nil, err
		}
	}
	file, err := a.readManifest(o.file, namespace)
	if err != nil {
		return nil, err
	}
	for _, b := range file.Balancers {
		if given := *a.flags.Namespace; given != "" && b.Namespace != given {
			return nil, fmt.Errorf("balancer %q is in namespace %q, but --namespace is %q", b.Name, b.Namespace, given)
		}
		world := newWorld(b.Balancer, nil)
		if o.offline {
			err = checkCopies(b.Balancer, fileWorkload(file, b.Balancer))
			for i := range world.Targets {
				err = cmp.Or(err, addCapacity(world, file, b.Balancer, i, nil))
			}
		} else {
			world, err = a.liveWorld(ctx, file, b)
		}
		if err == nil {
			err = a.addDrains(ctx, world, b.Balancer, file, o.offline)
		}
		if _, invalid := errors.AsType[*field.Error](err); invalid {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("read the cluster (--current plans without one): %w", err)
		}
		worlds = append(worlds, world)
	}
	if err := setCurrent(worlds, o.current); err != nil {
		return nil, err
	}
	return worlds, suppose(worlds, o)
}

func (a *app) readManifest(path, namespace string) (*manifest.File, error) {
	if path == "-" {
		return manifest.Read(a.In, "standard input", namespace)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return manifest.Read(file, path, namespace)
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

// writeJSON also escapes the control characters that JSON lets through.
func writeJSON(w io.Writer, plan preview.Plan) error {
	data, err := json.MarshalIndent(plan, "", "  ")
	if err != nil {
		return err
	}
	var out strings.Builder
	for _, r := range string(data) {
		if r == '\n' || unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(w, out.String())
	return err
}
