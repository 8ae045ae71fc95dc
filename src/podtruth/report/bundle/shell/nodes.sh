# ---- Fake nodes. Each has a taint that only this namespace's pods tolerate.

# join NODE [TAINT AS JSON]: add a Node object, and play its kubelet.
join() {
  nodes="$nodes $1"
  room='{"cpu":"256","memory":"1Ti","pods":"110"}' stamp=$(timestamp)
  k create --validate=false -f - <<EOF
{"apiVersion":"v1","kind":"Node",
 "metadata":{"name":"$1","labels":{"podtruth.dev/pool":"$namespace","kubernetes.io/hostname":"$1"}},
 "spec":{"taints":[{"key":"podtruth.dev/pool","value":"$namespace","effect":"NoExecute"}${2:+,$2}]},
 "status":{"capacity":$room,"allocatable":$room,"conditions":[
  {"type":"Ready","status":"True","lastHeartbeatTime":"$stamp","lastTransitionTime":"$stamp"}]}}
EOF
  kubelet "$1" >/dev/null 2>&1 &
  helpers="$helpers $!"
  await lacks_taint "$1" node.kubernetes.io/not-ready
}

has_taint() { field "node/$1" '.spec.taints[*].key' | grep -qF "$2"; }
lacks_taint() { taints=$(field "node/$1" '.spec.taints[*].key') && ! echo "$taints" | grep -qF "$2"; }
lease() { cluster --namespace=kube-node-lease "$@"; }

# It writes only what is due, since any other write could wake a controller and hide the bug.
kubelet() {
  trap exit TERM
  set +e
  renewed=0 handled=' '
  while sleep 0.2 && [ -d "$work" ]; do
    [ ! -e "$work/silent-$1" ] || continue
    for pod in $(pods "node=$1" state=pending | cut -d' ' -f1); do
      ready=True
      case $(field "pod/$pod" '.spec.readinessGates[*].conditionType') in ?*) ready=False ;; esac
      k patch "pod/$pod" --subresource=status -p "{\"status\":{\"phase\":\"Running\",\"conditions\":[
        {\"type\":\"Ready\",\"status\":\"$ready\",\"lastTransitionTime\":\"$(timestamp)\"}]}}"
    done
    for pod in $(pods "node=$1" deleting=yes | awk '{ print $1 "/" $6 }'); do
      case $handled in *" $pod "*) continue ;; esac
      handled="$handled$pod "
      k delete "pod/${pod%/*}" --force --wait=false
    done
    if [ "$(date +%s)" -ge $((renewed + 10)) ]; then
      renewed=$(date +%s)
      echo "{\"apiVersion\":\"coordination.k8s.io/v1\",\"kind\":\"Lease\",\"metadata\":{\"name\":\"$1\"},
        \"spec\":{\"renewTime\":\"$(date -u +%Y-%m-%dT%H:%M:%S.000000Z)\"}}" | lease apply --validate=false -f -
    fi
  done
}

remove() {
  touch "$work/silent-$1"
  cluster delete "node/$1"
}

# The node controller waits for up to a minute before it gives a silent node up.
lose() {
  touch "$work/silent-$1"
  usual=$patience patience=120
  await given_up "$1"
  patience=$usual
}
given_up() { sleep 1 && has_taint "$1" node.kubernetes.io/unreachable; }

remove_for_good() {
  cluster delete "node/$1" --ignore-not-found
  lease delete "lease/$1" --ignore-not-found
  k delete pods --field-selector="spec.nodeName=$1" --force --wait=false
}
