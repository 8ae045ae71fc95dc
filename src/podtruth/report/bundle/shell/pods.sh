# ---- The pods, as one watch reports them. Reading them costs no request.

record_pods() {
  meta=.object.metadata ready='.object.status.conditions[?(@.type=="Ready")]'
  record pods pods "{$meta.resourceVersion}|{$meta.uid}|{$meta.name}|{$meta.ownerReferences[0].name}\
|{$meta.labels.pod-template-hash}|{$meta.labels.podtruth\.dev/update}|{.object.status.phase}\
|{$ready.status}|{$ready.lastTransitionTime}|{$meta.deletionTimestamp}|{.object.spec.nodeName}"
}

# pods [KEY=VALUE | KEY!=VALUE]...: a line "NAME WORKLOAD UPDATE STATE NODE UID" for each that matches.
# The keys are those of `pod` below, and ready_for=SECONDS. $as_of may hold a past resourceVersion.
as_of=''
pods() {
  awk -F'|' -v wanted="$*" -v as_of="$as_of" -v now="$(date +%s)" '
    function epoch(stamp, p, y, m) {
      split(stamp, p, /[^0-9]/); y = p[1] - (p[2] + 0 < 3); m = (p[2] + 9) % 12
      y = y * 365 + int(y / 4) - int(y / 100) + int(y / 400) + int((153 * m + 2) / 5) + p[3] - 719469
      return y * 86400 + p[4] * 3600 + p[5] * 60 + p[6]
    }
    $13 == "." && (as_of == "" || $2 + 0 <= as_of + 0) { if ($1 == "DELETED") delete last[$3]; else last[$3] = $0 }
    END {
      tests = split(wanted, test, " ")
      for (uid in last) {
        $0 = last[uid]
        ended = $8 == "Succeeded" || $8 == "Failed"
        if ($6 != "") sub("-" $6 "$", "", $5)
        pod["uid"] = uid; pod["name"] = $4; pod["of"] = $5 == "" ? "unowned" : $5
        pod["update"] = $7 + 0; pod["phase"] = $8; pod["node"] = $12 == "" ? "-" : $12
        pod["deleting"] = $11 == "" ? "no" : "yes"; pod["active"] = ended || $11 != "" ? "no" : "yes"
        pod["state"] = ended ? tolower($8) : $11 != "" ? "terminating" : $9 == "True" ? "ready" : tolower($8)
        pod["ready"] = $9
        matches = 1
        for (i = 1; i <= tests; i++) {
          split(test[i], side, /!?=/)
          if (side[1] == "ready_for") matches = matches && $9 == "True" && epoch($10) + side[2] <= now
          else matches = matches && (pod[side[1]] "" == side[2] "") == (test[i] !~ /!=/)
        }
        if (matches) print pod["name"], pod["of"], pod["update"], pod["state"], pod["node"], uid
      }
    }' "$work/pods" | sort
}

count() { echo $(($(pods "$@" | wc -l))); }
has() { number=$1 && shift && [ "$(count "$@")" -eq "$number" ]; }
has_at_least() { number=$1 && shift && [ "$(count "$@")" -ge "$number" ]; }

# pick KEY=VALUE...: set $pod to a pod that no step has picked yet. Names differ from run to run.
picked=' '
pick() {
  for pod in $(pods "$@" | cut -d' ' -f1); do
    case $picked in *" $pod "*) ;; *) picked="$picked$pod " && return ;; esac
  done
  return 1
}

# summary: turns the lines of `pods` into one, such as "2 web ready, 1 web running (update 1)".
by_update=yes
summary() {
  awk -v by="$by_update" 'NF { print $2, $4 ($3 && by ? " (update " $3 ")" : "") }' | sort | uniq -c |
    awk '{ $1 = $1; all = all (NR > 1 ? ", " : "") $0 } END { print NR ? all : "no pods" }'
}

show_pods() {
  echo
  { echo POD WORKLOAD UPDATE STATE NODE && pods; } |
    awk '{ printf "%-28s %-12s %-7s %-12s %s\n", $1, $2, $3, $4, $5 }'
  echo
}
