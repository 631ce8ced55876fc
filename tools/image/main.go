// Image builds a Go program into a container image that holds nothing else.
//
// It calls ko as a library because ko's command line needs a base image from a
// registry or a Docker daemon, and a static program needs no base at all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/ko/pkg/build"
)

var (
	program = flag.String("program", "", "the program's package")
	tag     = flag.String("tag", "", "name and tag of the image")
	arch    = flag.String("arch", "amd64", "Linux architectures, separated by commas")
	ldflags = flag.String("ldflags", "", "flags for the Go linker")
	output  = flag.String("output", "", "write the image to this tarball; empty: push it and print its digest reference")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	ref, err := name.NewTag(*tag)
	if err != nil {
		return fmt.Errorf("-tag: %w", err)
	}
	if *output != "" && strings.Contains(*arch, ",") {
		return errors.New("-arch: a tarball holds one architecture")
	}
	builder, err := build.NewGo(ctx, ".",
		build.WithBaseImages(scratch),
		build.WithPlatforms("all"),
		build.WithUser("65532:65532"),
		build.WithTrimpath(true),
		build.WithLdflags([]string{*ldflags}),
		build.WithDisabledSBOM())
	if err != nil {
		return err
	}
	importPath, err := builder.QualifyImport(*program)
	if err != nil {
		return err
	}
	result, err := builder.Build(ctx, importPath)
	if err != nil {
		return err
	}
	if image, ok := result.(v1.Image); ok && *output != "" {
		return tarball.WriteToFile(*output, ref, image)
	}
	if err := remote.Push(ref, result, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := result.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", *tag, digest)
	return nil
}

// scratch returns an image with no layers for each architecture.
func scratch(context.Context, string) (name.Reference, build.Result, error) {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for architecture := range strings.SplitSeq(*arch, ",") {
		config := &v1.ConfigFile{OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"}}
		image, err := mutate.ConfigFile(empty.Image, config)
		if err != nil {
			return nil, nil, err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return name.MustParseReference("scratch"), index, nil
}
