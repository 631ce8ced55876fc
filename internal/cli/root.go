// Package cli holds the commands of kubectl balancer.
package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/version"
)

const (
	program = "kubectl-balancer"
	// fieldManager does not start with "kubectl": Flux takes the fields of every such manager over, and removes those that Git lacks.
	fieldManager = "evenkeel-plugin"
)

// app is what the commands share.
type app struct {
	genericiooptions.IOStreams
	flags *genericclioptions.ConfigFlags
}

// Run runs a command line, the program's name first, and returns the exit code.
func Run(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	a := &app{IOStreams: streams, flags: genericclioptions.NewConfigFlags(true)}
	a.flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.WarningHandlerWithContext, config.QPS = a, -1
		return config
	}
	args := argv[1:]
	if filepath.Base(argv[0]) == completer {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := a.root()
	root.SetArgs(args)
	if err := root.ExecuteContext(ctx); err != nil {
		a.report(err)
		return 1
	}
	return 0
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           program,
		Short:         "Watch, preview and steer the moves of Balancers",
		Version:       version.Version,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl balancer"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetVersionTemplate(program + " {{.Version}}\n")
	a.flags.AddFlags(root.PersistentFlags())
	root.AddCommand(a.initialize(), a.status(), a.plan(), a.replay(), a.pause(), a.resume(), a.prefer(), a.drain(), a.undrain(), a.drainPool(), a.undrainPool(), &cobra.Command{
		Use: "version", Short: "Print the plugin's version", Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error { return a.say(program + " " + version.Version) },
	})
	return root
}

// operands requires the arguments that a command's usage line names.
func operands(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func (a *app) say(text string) error {
	_, err := fmt.Fprintln(a.Out, printable.Text(text))
	return err
}

// complain writes one bounded line to standard error. Libraries quote whole documents in their errors.
func (a *app) complain(label, text string) {
	fmt.Fprintf(a.ErrOut, "%s: %.1500s\n", label, strings.Join(strings.Fields(printable.Text(text)), " "))
}

func (a *app) report(err error) {
	const mostErrors = 20
	errs := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		errs = joined.Unwrap()
	}
	if n := len(errs); n > mostErrors {
		errs = append(errs[:mostErrors:mostErrors], fmt.Errorf("and %d more", n-mostErrors))
	}
	for _, err := range errs {
		a.complain("error", err.Error())
	}
}

// HandleWarningHeaderWithContext shows the API server's warnings.
func (a *app) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	a.complain("Warning", text)
}
