// Apidoc prints the API reference, as Markdown, from the CRD files it is given.
package main

import (
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// unlisted matches Kubernetes' own types, a claim's metadata, the details of a status, and the parts of a group or a template that repeat a Balancer's.
var unlisted = regexp.MustCompile(`([sS]elector|(tolerations|nodeRequirements)\[]|spec\.metadata|groups\[]\.(priorities|proportions)|template)$|^status\.`)

func main() {
	fmt.Print("# API reference\n\nGenerated from the CRDs by `make generate`. A group's `priorities` and `proportions` are as the policy's. " +
		"An integer must be a whole number, and at most 2147483647. `kubectl explain` also shows Kubernetes' own types, and the objects within a status.\n")
	for _, path := range os.Args[1:] {
		data, err := os.ReadFile(path)
		if err != nil {
			log.Fatal(err)
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(data, &crd); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
		for _, version := range crd.Spec.Versions {
			root := version.Schema.OpenAPIV3Schema
			fmt.Printf("\n## %s\n\n`%s/%s`. %s\n", crd.Spec.Names.Kind, crd.Spec.Group, version.Name, oneLine(root.Description))
			printObject("spec", root.Properties["spec"])
			printObject("status", root.Properties["status"])
		}
	}
}

// printObject prints a table of an object's fields, then each object within it.
func printObject(path string, object schema) {
	if object.Items != nil {
		printObject(path+"[]", *object.Items.Schema)
		return
	}
	if len(object.Properties) == 0 || unlisted.MatchString(path) && path != "status.targets[]" {
		return
	}
	// Only the controller writes a status, so its limits concern no reader.
	written := strings.HasPrefix(path, "spec")
	if fmt.Printf("\n### `%s`\n\n", path); written {
		fmt.Print("| Field | Type | Default and limits | Meaning |\n|---|---|---|---|\n")
	} else {
		fmt.Print("| Field | Type | Meaning |\n|---|---|---|\n")
	}
	names := slices.Sorted(maps.Keys(object.Properties))
	for _, name := range names {
		field := object.Properties[name]
		cells := []string{"`" + name + "`", typeName(field)}
		if written {
			cells = append(cells, strings.Join(limits(field, slices.Contains(object.Required, name)), "; "))
		}
		fmt.Printf("| %s | %s |\n", strings.Join(cells, " | "), meaning(name, field))
	}
	for _, name := range names {
		printObject(path+"."+name, object.Properties[name])
	}
}

// meaning is a field's description without its name, which the row already has. One that may go on with a value stays whole.
func meaning(name string, field schema) string {
	text := strings.ReplaceAll(oneLine(field.Description), "|", `\|`)
	rest := regexp.MustCompile("^"+name+" (is |are )?").ReplaceAllString(text, "")
	if first, _, _ := strings.Cut(rest, " "); rest == text || len(field.Enum) > 0 || strings.ContainsAny(first, ".,/") {
		return text
	}
	return strings.ToUpper(rest[:1]) + rest[1:]
}

func typeName(field schema) string {
	switch {
	case field.XIntOrString:
		return "integer or string"
	case field.Items != nil:
		return "list of " + typeName(*field.Items.Schema)
	case field.AdditionalProperties != nil:
		return "map of " + typeName(*field.AdditionalProperties.Schema)
	case field.Format == "date-time":
		return "time"
	}
	return field.Type
}

func limits(field schema, required bool) []string {
	var facts, values []string
	if required {
		facts = append(facts, "required")
	}
	if field.Default != nil {
		facts = append(facts, fmt.Sprintf("default `%s`", field.Default.Raw))
	}
	for _, value := range field.Enum {
		values = append(values, fmt.Sprintf("`%s`", value.Raw))
	}
	if len(values) > 0 {
		facts = append(facts, strings.Join(values, " or "))
	}
	facts = slices.Concat(facts,
		bounds(field.Minimum, field.Maximum, ""),
		bounds(field.MinLength, field.MaxLength, " characters"),
		bounds(field.MinItems, field.MaxItems, " items"),
		bounds(field.MinProperties, field.MaxProperties, " entries"))
	if len(field.Properties) == 0 { // An object's rules are across fields, and their descriptions give them.
		for _, rule := range field.XValidations {
			if rule.Message != "must be a whole number" {
				facts = append(facts, rule.Message)
			}
		}
	}
	return facts
}

func bounds[N int64 | float64](low, high *N, unit string) []string {
	switch {
	case low != nil && *low == math.MinInt32:
		return nil
	case low != nil && high != nil && *high != math.MaxInt32:
		return []string{fmt.Sprintf("%d to %d%s", int64(*low), int64(*high), unit)}
	case low != nil:
		return []string{fmt.Sprintf("from %d%s", int64(*low), unit)}
	case high != nil:
		return []string{fmt.Sprintf("at most %d%s", int64(*high), unit)}
	}
	return nil
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
