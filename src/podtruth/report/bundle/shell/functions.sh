# repro.sh gets those of these paragraphs whose function it calls. `exit` with no verdict gives 3.

verdict() { code=$1; kubectl get pods -o wide || true; printf '%s\n' "$2"; exit; }

# within SECONDS TEST...: it is true at some time.
within() {
  end=$(($(date +%s) + $1)) && shift
  until "$@"; do [ "$(date +%s)" -le "$end" ] || return 1; sleep 0.2; done
}

# throughout SECONDS TEST...: it is true all the time.
throughout() {
  end=$(($(date +%s) + $1)) && shift
  while [ "$(date +%s)" -le "$end" ]; do "$@" || return 1; sleep 0.2; done
}

await() { within "${PATIENCE:-90}" "$@" || verdict 3 "CANNOT TELL: this never came true: $*"; }

has_account() { kubectl get serviceaccounts -o name | grep -q /default; }

# Sets $table to a line for each pod, such as "web-0 Ready update=0 node-1".
list_pods() {
  table=$(kubectl get pods --no-headers -o 'custom-columns=:metadata.name,:status.phase,:metadata.deletionTimestamp,:status.conditions[?(@.type=="Ready")].status,:metadata.labels.update,:spec.nodeName') || exit
  table=$(echo "$table" | awk 'NF { print $1, ($2 ~ /Failed|Succeeded/ ? $2 : $3 != "<none>" ? "Terminating" : $4 == "True" ? "Ready" : $2), "update=" ($5 + 0), $6 }')
}

# has COUNT PATTERN: so many lines of the table match.
has() { list_pods; [ "$(echo "$table" | grep -cE -e "$2")" = "$1" ]; }

# pods_are SUMMARY [COLUMNS]: as in "2 Ready 1 Running".
pods_are() { list_pods; [ "$(echo "$table" | cut -sd' ' -f"${2:-2}" | LC_ALL=C sort | uniq -c | xargs)" = "$1" ]; }

# pick PATTERN: set $pod to a pod that matches, and that no step has picked yet.
pick() {
  list_pods
  for pod in $(echo "$table" | grep -E -e "$1" | cut -d' ' -f1); do
    case "${picked:-} " in *" $pod "*) ;; *) picked="${picked:-} $pod" && return ;; esac
  done
  return 1
}

# says OBJECT JSONPATH OPERATOR VALUE: a field that is not set counts as 0.
says() { said=$(kubectl get "$1" -o "jsonpath={$2}") || exit; said=${said:-0}; test "$said" "$3" "$4"; }

# lists OBJECT JSONPATH OPERATOR COUNT [FLAG]: compares how many items are at that path.
lists() { said=$(kubectl get "$1" ${5:+"$5"} -o "jsonpath={$2}") || exit; said=$(($(echo "$said" | wc -w))); test "$said" "$3" "$4"; }

# record_writes RESOURCE JSONPATH [FLAG]: from now on, each write adds a line to the file $writes.
record_writes() {
  writes=$(mktemp)
  (exec kubectl --kubeconfig="$config" get "$1" ${3:+"$3"} --watch-only -v=6 -o "jsonpath=write {$2}{'\n'}") >>"$writes" 2>&1 &
  helpers="$helpers $!" watcher=$!
  await grep -q watch=true "$writes"
}

# written CONDITION: some write meets this condition of awk, whose fields are the recorded values.
written() { kill -0 "$watcher" || exit; sed -n 's/^write //p' "$writes" | awk -F, "$1 { seen = 1 } END { exit !seen }"; }

is_gone() { left=$(kubectl get "$1" --ignore-not-found -o name) || exit; [ -z "$left" ]; }

was_refused() { kubectl get events --field-selector=reason=FailedCreate -o name | grep -q .; }

is_counted() { kubectl get "$1" -o 'jsonpath={.spec.hard}|{.status.hard}|{.status.used}' | grep -q '^\([^|]*\)|\1|.'; }

# steer VERB POD COMMAND...: a real pod needs the command. A simulated node reads an annotation.
steer() {
  verb=$1 target=$2 && shift 2 && before=$(life)
  if kubectl get nodes --selector=podtruth.dev/simulated -o name | grep -q .; then
    kubectl annotate --overwrite "pod/$target" "podtruth.dev/command=$verb/$(date +%s)"
  else "$@" || true; fi
  await has_changed
}
life() { kubectl get "pod/$target" --ignore-not-found -o 'jsonpath={.metadata.uid} {.status.phase} {.status.containerStatuses[0].restartCount}'; }
has_changed() { after=$(life) || exit; [ "$after" != "$before" ]; }

# free_nodes [SELECTOR]: the nodes that have no taint.
free_nodes() { kubectl get nodes --selector="${1:-}" -o 'go-template={{range .items}}{{if not .spec.taints}}{{.metadata.name}}{{"\n"}}{{end}}{{end}}'; }

has_taint() { keys=$(kubectl get "node/$1" -o 'jsonpath={.spec.taints[*].key}') || exit; echo "$keys" | grep -qF "$2"; }

# add_node NAME [TAINT AS JSON]: a Node object, whose taint keeps the pods of others away.
add_node() {
  kubectl create --validate=false -f - <<EOF
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "$1", "labels": {"pool": "$ns", "kubernetes.io/hostname": "$1"}},
 "spec": {"taints": [{"key": "pool", "value": "$ns", "effect": "NoExecute"}${2:+, $2}]},
 "status": {"capacity": {"cpu": "256", "memory": "1Ti", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}}
EOF
  play_kubelet "$1" >/dev/null 2>&1 &
  helpers="$helpers $!"
  await takes_pods "$1"
}
takes_pods() { ! has_taint "$1" not-ready; }
# It writes only what is due, since any other write could wake a controller and hide the bug.
play_kubelet() {
  set +e; renewed=0
  while sleep 0.3; kubectl get nodes --selector="kubernetes.io/hostname=$1,!stopped" -o name | grep -q .; do
    list_pods
    for pod in $(echo "$table" | grep " Pending .* $1\$" | cut -d' ' -f1); do
      ready=True; says "pod/$pod" .spec.readinessGates = 0 || ready=False
      kubectl patch "pod/$pod" --subresource=status -p '{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"'$ready'","lastTransitionTime":"'"$(date -u +%FT%TZ)"'"}]}}'
    done
    echo "$table" | grep " Terminating .* $1\$" | while read -r pod _; do kubectl delete "pod/$pod" --force --wait=false; done
    [ "$(date +%s)" -ge $((renewed + 10)) ] && renewed=$(date +%s) &&
      echo '{"apiVersion":"coordination.k8s.io/v1","kind":"Lease","metadata":{"name":"'"$1"'"},"spec":{"renewTime":"'"$(date -u +%FT%T.000000Z)"'"}}' |
      kubectl apply --namespace=kube-node-lease --validate=false -f -
  done
}

# remove_nodes NAME...: also their leases, the pods that DaemonSets put there, and events about them.
remove_nodes() {
  kubectl delete nodes "$@" --ignore-not-found
  sleep 7 # the node controller reports a removal within 5 s
  kubectl delete leases --namespace=kube-node-lease "$@" --ignore-not-found
  names=$(printf '%s\n' "$@")
  for node; do kubectl delete pods --all-namespaces --field-selector="spec.nodeName=$node" --force --wait=false; done
  events=$(kubectl get events --all-namespaces --no-headers -o custom-columns=:metadata.namespace,:metadata.name,:involvedObject.kind,:involvedObject.name,:message)
  names=$(echo "$names"; echo "$events" | grep -wF "$names" | awk '$3 == "Pod" { print $4 }')
  echo "$events" | grep -v "^$ns " | grep -wF "$names" | while read -r space event _; do kubectl delete --namespace="$space" "event/$event"; done
}

remove_finalizers() {
  for one in $(kubectl get all,controllerrevisions,endpoints,endpointslices,pdb,quota -o name 2>/dev/null); do
    kubectl patch "$one" --type=merge -p '{"metadata":{"finalizers":null}}'
  done
}
