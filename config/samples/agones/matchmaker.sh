#!/bin/sh
# Claims one game server and prints its address and port.
# Arguments go to kubectl, for example: matchmaker.sh --namespace games
set -eu

claim=$(kubectl "$@" create --filename "$(dirname "$0")/claim.yaml" --output name)
if ! kubectl "$@" wait "$claim" --for=condition=Bound --timeout=130s >&2; then
	kubectl "$@" get "$claim" --output 'jsonpath={.status.conditions[0].message}{"\n"}' >&2
	exit 1
fi
kubectl "$@" get "$claim" --output 'jsonpath={.status.address}:{.status.ports[0].port}{"\n"}'
