# ---- The cluster, the namespace, and how the script ends.

set -euf
export LC_ALL=C

usage() {
  echo "$1" >&2
  echo "Usage: sh repro.sh CONTEXT, or KUBECONFIG=FILE sh repro.sh" >&2
  exit 2
}

context=${1:-}
case $#,$context in 0, | 1,[!-]*) ;; *) usage "This script takes one context, and no flags." ;; esac
command -v kubectl >/dev/null || usage "This script needs kubectl 1.24 or newer."
if [ -n "$context" ]; then
  kubectl config get-contexts "$context" >/dev/null || usage "Your kubeconfig has no such context."
elif [ -z "${KUBECONFIG:-}" ]; then
  usage "This script creates pods, so you must name the cluster."
elif [ ! -s "${KUBECONFIG%%:*}" ] || ! kubectl config current-context >/dev/null; then
  usage "KUBECONFIG does not name a file that has a current context."
fi

namespace=podtruth-repro-$(date +%s)-$$
cluster() { kubectl ${context:+"--context=$context"} "$@"; }
k() { cluster --namespace="$namespace" "$@"; }

outcome='' helpers='' pinned='' nodes='' created=''
work=$(mktemp -d)

cannot_tell() {
  [ ! -s "$work/pods" ] || show_pods
  printf 'CANNOT TELL: %s\n' "$*"
  outcome=3
  exit
}

finish() {
  trap '' INT TERM HUP PIPE
  set +e
  [ -n "$outcome" ] || echo "CANNOT TELL: a step failed, with the error above."
  [ -z "$helpers" ] || kill $helpers 2>/dev/null
  wait
  if [ -n "$created" ] && [ -n "${KEEP:-}" ]; then
    echo "Kept the namespace $namespace${nodes:+, and the nodes$nodes}."
    [ -z "$pinned" ] || echo "To delete it, remove the finalizer podtruth.dev/pin from:$pinned"
  elif [ -n "$created" ]; then
    cluster delete namespace "$namespace" --ignore-not-found --wait=false >/dev/null
    for pod in $pinned; do
      k patch "pod/$pod" -p '{"metadata":{"$deleteFromPrimitiveList/finalizers":["podtruth.dev/pin"]}}'
    done >/dev/null
    for node in $nodes; do remove_for_good "$node"; done >/dev/null 2>&1
  fi
  rm -rf "$work"
  exit "${outcome:-3}"
}
trap finish EXIT
trap 'outcome=130; exit' INT TERM HUP PIPE

# The time, in milliseconds. Not every `date` has them.
case $(date +%N) in
  *[!0-9]* | '') now() { echo "$(date +%s)000"; } ;;
  *) now() { echo $(($(date +%s%N) / 1000000)); } ;;
esac

# await COMMAND...: try until it succeeds. The later steps would prove nothing without it.
await() {
  limit=$(($(date +%s) + patience))
  until "$@" >/dev/null 2>&1; do
    [ "$(date +%s)" -lt "$limit" ] || cannot_tell "after $patience s, this had not happened: $*"
    sleep 0.1
  done
}

# record NAME RESOURCE TEMPLATE: write a line to a file for each change, from now on.
record() {
  kubectl ${context:+"--context=$context"} --namespace="$namespace" get "$2" --v=6 --watch \
    --output-watch-events -o "jsonpath={.type}|$3|.{'\n'}" >"$work/$1" 2>"$work/$1.log" &
  helpers="$helpers $!"
  await grep -q watch=true "$work/$1.log"
}

begin() {
  simulated=$(k get nodes --selector=podtruth.dev/simulated=true -o name) ||
    cannot_tell "kubectl cannot list the nodes."
  # A real kubelet may have to pull the image.
  if [ -n "$simulated" ]; then patience=45 slack=8; else patience=150 slack=45; fi
  created=yes
  k create namespace "$namespace" || { created='' && cannot_tell "kubectl cannot create a namespace."; }
  record_pods
  await k get serviceaccount default
}

# need_nodes COUNT: a DaemonSet has a pod on each node, and the steps count pods.
need_nodes() {
  found=$(k get nodes -o "jsonpath={range .items[*]}{.spec.taints[*].effect}{'\n'}{end}" |
    awk '!/NoSchedule|NoExecute/ { n++ } END { print n + 0 }')
  [ "$found" = "$1" ] || cannot_tell "the steps need $1 nodes without a taint. This cluster has $found."
}
