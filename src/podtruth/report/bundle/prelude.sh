set -eu

context=${1:-}
if [ -z "$context" ] && [ -z "${KUBECONFIG:-}" ]; then
  echo "This creates pods, so name the cluster: sh repro.sh CONTEXT, or set KUBECONFIG." >&2
  exit 2
fi
namespace=podtruth-repro-$(date +%s)-$$
cluster() { kubectl ${context:+"--context=$context"} "$@"; }
k() { cluster --namespace="$namespace" "$@"; }

cluster create namespace "$namespace"
[ -n "${KEEP:-}" ] || trap 'cluster delete namespace "$namespace" --wait=false' EXIT
trap 'exit 130' INT TERM

# await COMMAND...: try for 90 s. Going on after that lets the end show what is stuck.
await() {
  limit=$(($(date +%s) + 90))
  until "$@" >/dev/null 2>&1; do
    if [ "$(date +%s)" -ge "$limit" ]; then
      echo "Gave up waiting for: $*" >&2
      return
    fi
    sleep 0.3
  done
}

# mark, then at SECONDS: keep the recorded pace. Any write in between could hide a missed wake-up.
mark() { marked=$(date +%s); }
at() {
  left=$((marked + $1 - $(date +%s)))
  [ "$left" -le 0 ] || sleep "$left"
}

# has SELECTOR COUNT PATTERN: so many pods match, by lines of "phase,ready,deletion time".
has() {
  row='{.status.phase},{.status.conditions[?(@.type=="Ready")].status},{.metadata.deletionTimestamp}'
  [ "$(k get pods --selector="$1" -o "jsonpath={range .items[*]}$row{'\n'}{end}" | grep -cE "$3")" = "$2" ]
}

# pick SELECTOR: a pod that no earlier step has picked. Their names differ from run to run.
picked=' '
pick() {
  for pod in $(k get pods --selector="$1" -o name); do
    case $picked in *" $pod "*) ;; *) picked="$picked$pod " && return ;; esac
  done
  return 1
}

field() { k get "$1" -o "jsonpath={$2}"; }
is() { [ "$(field "$1" "$2")" = "$3" ]; }
changed() { ! is "$@"; }
quota_counted() { is "$1" .status.hard "$(field "$1" .spec.hard)"; }

gate() {
  k patch "$1" --subresource=status \
    -p "{\"status\":{\"conditions\":[{\"type\":\"podtruth.dev/ready\",\"status\":\"$2\"}]}}"
  await is "$1" '.status.conditions[?(@.type=="Ready")].status' "$2"
}

# The pods' shell exits with 1 on USR1, and with 0 on USR2.
signal() { k exec "$1" --container="$2" -- sh -c "while kill -$3 1; do sleep 1; done" 2>/dev/null || true; }
crash() {
  before=$(field "$1" '.status.containerStatuses[0].restartCount')
  signal "$1" main USR1
  await changed "$1" '.status.containerStatuses[0].restartCount' "$before"
}

await k get serviceaccount default
mark
