# ---- The steps that take more than one kubectl command.

create() { sed "s/THE-NAMESPACE/$namespace/g" | k create --validate=false -f -; }
replace() { k replace --validate=false -f -; }
field() { k get "$1" -o "jsonpath={$2}"; }
timestamp() { date -u +%Y-%m-%dT%H:%M:%SZ; }
absent() { left=$(k get "$1" --ignore-not-found -o name) && [ -z "$left" ]; }
newest() { k get "$1" --sort-by=.metadata.creationTimestamp -o name | tail -n 1; }
refused() { k get events --field-selector=reason=FailedCreate -o name | grep -q .; }

quota_counted() {
  both=$(k get "$1" -o 'jsonpath={.spec.hard}|{.status.hard}|{.status.used}')
  case $both in "${both%%|*}|${both%%|*}|"?*) ;; *) return 1 ;; esac
}

# set_condition KIND/NAME TYPE STATUS
set_condition() {
  k patch "$1" --subresource=status -p "{\"status\":{\"conditions\":[{\"type\":\"$2\",\"status\":\"$3\",
    \"reason\":\"Podtruth\",\"message\":\"\",\"lastTransitionTime\":\"$(timestamp)\"}]}}"
}

# adopt KIND/NAME OWNER: make the owner its controller.
adopt() {
  reference=$(k get "$2" -o "jsonpath=\"apiVersion\":\"{.apiVersion}\",\"kind\":\"{.kind}\",\
\"name\":\"{.metadata.name}\",\"uid\":\"{.metadata.uid}\"")
  k patch "$1" --type=merge -p "{\"metadata\":{\"ownerReferences\":[{$reference,\"controller\":true}]}}"
}

# The rest take the name of a pod.

# gate POD True|False: set its readiness gate. On a fake node, this script is also its kubelet.
gate() {
  set_condition "pod/$1" podtruth.dev/ready "$2"
  for node in $nodes; do has 0 "name=$1" "node=$node" || set_condition "pod/$1" Ready "$2"; done
  await has 1 "name=$1" "ready=$2"
}

# Write that the pod is not Ready, which its kubelet puts right.
flicker() {
  set_condition "pod/$1" Ready False
  sleep 0.1
  await has 1 "name=$1" ready=True
}

pin() {
  pinned="$pinned $1"
  k patch "pod/$1" -p '{"metadata":{"finalizers":["podtruth.dev/pin"]}}'
}

unpin() { k patch "pod/$1" -p '{"metadata":{"$deleteFromPrimitiveList/finalizers":["podtruth.dev/pin"]}}'; }

uid_of() { pods "name=$1" | cut -d' ' -f6; }
delete() {
  uid=$(uid_of "$1")
  k delete "pod/$1" --wait=false
  await has 0 "uid=$uid" deleting=no
}

# A PodDisruptionBudget may refuse, which is not an error.
evict() {
  echo "{\"apiVersion\":\"$2\",\"kind\":\"Eviction\",\"metadata\":{\"name\":\"$1\"}}" |
    k create --raw "/api/v1/namespaces/$namespace/pods/$1/eviction" -f - || true
}

# A simulated node obeys an annotation. In a real pod, the shell exits with 1 on USR1 and 0 on USR2.
order() { k annotate --overwrite "pod/$1" "podtruth.dev/command=$2/$(now)"; }
signal() { k exec "pod/$1" --container="$2" -- sh -c "while kill -$3 1; do sleep 1; done" 2>/dev/null || true; }

start() {
  if [ -n "$simulated" ]; then order "$1" start; else
    await k exec "pod/$1" --container=podtruth-hold -- true
    signal "$1" podtruth-hold USR2
  fi
  await has 0 "name=$1" phase=Pending
}

restarts() { field "pod/$1" '.status.containerStatuses[0].restartCount'; }
restarted() { has 0 "name=$1" active=yes || [ "$(restarts "$1")" != "$2" ]; }
crash() {
  before=$(restarts "$1")
  if [ -n "$simulated" ]; then order "$1" crash; else signal "$1" main USR1; fi
  await restarted "$1" "$before"
}

# end POD fail|succeed. An exit ends a real pod only if its restartPolicy lets it.
end() {
  uid=$(uid_of "$1")
  if [ -n "$simulated" ]; then order "$1" "$2"; else
    case $2,$(field "pod/$1" .spec.restartPolicy) in
      fail,Never) signal "$1" main USR1 ;;
      fail,*) sleep 2 && k patch "pod/$1" -p '{"spec":{"activeDeadlineSeconds":1}}' ;;
      succeed,Always) k patch "pod/$1" --subresource=status -p '{"status":{"phase":"Succeeded"}}' ;;
      succeed,*) signal "$1" main USR2 ;;
    esac
  fi
  await has 0 "uid=$uid" phase!=Failed phase!=Succeeded
}
