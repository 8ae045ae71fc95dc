set -eu
if [ $# != 1 ] || ! kubectl config get-contexts -o name | grep -qxF -e "$1"; then
  printf 'Usage: sh repro.sh CONTEXT\nThe contexts in your kubeconfig:\n' >&2
  kubectl config get-contexts -o name >&2 || echo 'This script needs kubectl 1.24 or newer.' >&2
  exit 2
fi
ns=podtruth-repro-$(date +%s)-$$ code='' helpers='' file=$(mktemp) || exit 3
trap 'trap "" INT TERM HUP PIPE; set +eu; finish; rm -f "$file"; exit "${code:-3}"' EXIT
trap 'code=130; exit' INT TERM HUP PIPE
finish() { :; }

# A private copy of that context, so that no change to your kubeconfig can redirect a step.
kubectl config view --minify --flatten --context="$1" >"$file"
kubectl --kubeconfig="$file" config set-context --current --namespace="$ns" >/dev/null
config=$file && exec 3<"$file" # and where it can, it keeps that off the disk
if [ -s /proc/$$/fd/3 ]; then config=/proc/$$/fd/3 && rm "$file"; fi
kubectl() { command kubectl --kubeconfig="$config" "$@"; }
printf 'Using the context %s, and a new namespace, %s.\n' "$1" "$ns"
