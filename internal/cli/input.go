package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/internal/cli/manifest"
)

// inputOptions say which manifests to read. With offline, no kubeconfig is.
type inputOptions struct {
	kustomization      string
	files              []string
	offline, recursive bool
}

func (o *inputOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.VarP((*paths)(&o.files), "filename", "f", "A manifest, as YAML or JSON, or a folder of them; - is standard input. It may be repeated")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "Also read the folders within those of -f")
	flags.StringVarP(&o.kustomization, "kustomize", "k", "", "Build this kustomization folder, in place of -f")
	utilruntime.Must(cmd.MarkFlagFilename("filename", "yaml", "yml", "json"))
	utilruntime.Must(cmd.MarkFlagDirname("kustomize"))
}

// paths is a string flag that keeps each value that it is given.
type paths []string

func (*paths) Type() string     { return "string" }
func (p *paths) String() string { return strings.Join(*p, ",") }

func (p *paths) Set(path string) error {
	*p = append(*p, path)
	return nil
}

func (a *app) readManifests(o inputOptions) (*manifest.File, error) {
	input, err := a.readInput(o)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(*a.flags.Namespace, metav1.NamespaceDefault)
	if !o.offline {
		if namespace, _, err = a.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return nil, err
		}
	}
	file, err := input.Parse(namespace)
	if err != nil {
		return nil, err
	}
	for _, b := range file.Balancers {
		if given := *a.flags.Namespace; given != "" && b.Namespace != given {
			return nil, fmt.Errorf("balancer %q is in namespace %q, but --namespace is %q", b.Name, b.Namespace, given)
		}
	}
	return file, nil
}

func (a *app) readInput(o inputOptions) (input *manifest.Input, err error) {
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
