package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/cli/replay"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// addOutput adds the flag --output.
func addOutput(cmd *cobra.Command, format *string) {
	cmd.Flags().StringVarP(format, "output", "o", "", "Print json in place of tables")
	utilruntime.Must(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp)))
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *format != "" && *format != "json" {
			return fmt.Errorf("--output %q: the only format is json", *format)
		}
		return nil
	}
}

type printed interface {
	plan.Plan | plan.Fleet | replay.Result | health.Summary | health.List | policySummary | originSummary
}

// writeJSON also escapes the control characters that JSON lets through.
func writeJSON[T printed](w io.Writer, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, r := range string(data) + "\n" {
		if r == '\n' || unicode.IsPrint(r) {
			_, _ = out.WriteRune(r) // Flush reports any error
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return out.Flush()
}
