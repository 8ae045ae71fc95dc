# ---- Whether the bug showed.

# follow KIND NAME PATH READING [COUNT]...: record each write of a status field, and of other counts.
# READING is how it becomes a number: units, millis, words (how many), or else 1 or 0 for
# is:TEXT and above:PATH.
subject='' path=''
follow() {
  subject=$1/$2 name=$2 path=$3 reading=$4
  case $4 in above:*) other=" {.object${4#above:}}" ;; *) other='' ;; esac
  kind=$1 counts=''
  shift 4
  for one; do counts="$counts $one={.object.status.$one}"; done
  record status "$kind" "{.object.metadata.resourceVersion}|{.object.metadata.name}\
|{.object.status.observedGeneration}|{.object$path}$other|$counts"
}

# writes: a line "RESOURCE_VERSION OBSERVED_GENERATION NUMBER TEXT" for each.
writes() {
  awk -F'|' -v name="$name" -v reading="$reading" '
    function number(text, unit, words) {
      if (reading == "words") return split(text, words, " ")
      if (reading ~ /^above:/) { split(text, words, /[ ]/); return (words[1] + 0 > words[2] + 0) }
      if (reading ~ /^is:/) return "is:" text == reading
      unit = text; sub(/^[0-9.]*/, "", unit)
      text *= unit == "m" ? 0.001 : unit == "" ? 1 : (unit ~ /i/ ? 1024 : 1000) ^ index("KMGTPE", toupper(substr(unit, 1, 1)))
      return reading == "millis" ? text * 1000 : text
    }
    $7 == "." && $3 == name {
      if ($1 == "DELETED") print $2, 0, "gone", "gone"
      else printf "%s %d %.0f %s\n", $2, $4, number($5), $5 == "" ? "unset" : $5
    }' "$work/status"
}

# says -lt|-gt NUMBER [COUNT -lt|-gt NUMBER]...: the field or one of the counts is wrong.
# Which of them a bug hits can be a matter of luck, and so can which of several like objects.
twins='' instead=''
says() {
  for name in ${twins:-"$name"}; do
    [ -z "$twins" ] || subject=${subject%%/*}/$name about=${about%%/*}/$name
    if one_says "$@"; then return; fi
  done
  return 1
}
one_says() {
  instead='' value=$(writes | tail -n 1 | cut -d' ' -f3)
  case $value in '' | gone) return 1 ;; esac
  if [ "$value" "$1" "$2" ]; then return; fi
  shift 2
  while [ $# -gt 0 ]; do
    value=$(awk -F'|' -v name="$name" '$7 == "." && $3 == name { last = $6 } END { print last }' "$work/status" |
      tr ' ' '\n' | sed -n "s/^$1=//p")
    if [ "${value:-0}" "$2" "$3" ]; then instead="$1 said ${value:-0}, and should have said $3" && return; fi
    shift 3
  done
  return 1
}

# mark: the checks look only at what comes after this.
mark() {
  pods_before=$(($(wc -l <"$work/pods"))) writes_before=0
  [ -z "$path" ] || writes_before=$(($(writes | wc -l)))
}

# verdict 0|1 TEXT
verdict() {
  for helper in $helpers; do kill -0 "$helper" || cannot_tell "a watch ended early."; done
  if [ -n "$path" ]; then
    printf '\n%s %s: %s\n' "$subject" "$path" "${said:-$(writes | tail -n 1 | cut -d' ' -f4-)}"
  fi
  show_pods
  printf '%s now has this status:\n%s\n\n' "$about" "$(field "$about" .status 2>&1)"
  outcome=$1
  if [ "$1" = 1 ]; then printf 'THE BUG SHOWED: %s\n' "$2"; else printf 'THE BUG DID NOT SHOW: %s\n' "$2"; fi
  exit
}

# stays PODS DUE LEAD HOLD [CONDITION...]: the pods come to be as PODS says, about DUE seconds from
# now, and then do not change. LEAD seconds later the condition is true, and stays so for HOLD more.
stays() {
  expected=$1 limit=$(($(now) + ($2 + $3 + $4 + slack) * 1000)) lead=$(($3 * 1000)) hold=$(($4 * 1000))
  shift 4
  previous=none wrong_since='' right_since=''
  while moment=$(now) && table=$(pods); do
    if [ "$table" != "$previous" ]; then
      previous=$table changed=$moment wrong_since='' right_since='' found=$(echo "$table" | summary)
    fi
    if [ "$found" = "$expected" ] && [ "$moment" -ge $((changed + lead)) ]; then
      if [ $# = 0 ] || "$@"; then
        right_since='' wrong_since=${wrong_since:-$moment}
        [ "$moment" -lt $((wrong_since + hold)) ] || verdict 1 "${instead:-$wrong}. That lasted $((hold / 1000)) s. The pods: $found."
      else
        wrong_since='' right_since=${right_since:-$moment}
        [ "$moment" -lt $((right_since + hold)) ] || verdict 0 "the status agrees with the pods: $found."
      fi
    elif [ "$moment" -ge "$limit" ] && [ "$found" != "$expected" ]; then
      break
    fi
    [ "$moment" -lt $((limit + lead + 2 * hold)) ] || break
    sleep 0.25
  done
  case $expected,$found in
    *pending*,*) ;;
    *pending*) cannot_tell "a pod has not started. The bug needs these pods: $expected." ;;
  esac
  verdict 0 "it needs these pods to last: $expected. The pods are now: $found."
}

# until_wrong CONDITION STEP...: a race seldom shows at the first try, so take the step again.
until_wrong() {
  condition=$1 enough=$(($(date +%s) + 60))
  shift
  while [ "$(date +%s)" -lt "$enough" ]; do
    "$@" >/dev/null
    sleep 0.4
    if $condition && sleep 1.5 && $condition; then return; fi
  done
}

# happens SECONDS CONDITION...: the condition is true after some change of a pod, however briefly.
happens() {
  limit=$(($(now) + $1 * 1000)) seconds=$1 looked=$((pods_before > 0 ? pods_before - 1 : 0))
  shift
  while moment=$(now); do
    for as_of in $(awk -F'|' -v looked="$looked" 'NR > looked && $13 == "." { print $2 }' "$work/pods"); do
      looked=$((looked + 1))
      if "$@"; then verdict 1 "$wrong."; fi
    done
    as_of=''
    [ "$moment" -lt "$limit" ] || verdict 0 "in $seconds s, it did not happen that $wrong."
    sleep 0.25
  done
}

# falls_to COUNT KEY=VALUE...: there were more such pods, and now there are not.
above=''
falls_to() {
  most=$1 && shift
  if [ "$(count "$@")" -gt "$most" ]; then above=yes && return 1; fi
  [ -n "$above" ]
}

# written SECONDS NUMBER: some write changes the field to this number, however briefly.
written() {
  limit=$(($(now) + $1 * 1000))
  while [ "$(now)" -lt "$limit" ]; do
    found=$(writes | awk -v from="$writes_before" -v wrong="$2" \
      'NR > from && $3 == wrong && last != wrong { print; exit } { last = $3 }')
    if [ -n "$found" ]; then
      sleep 0.5
      as_of=${found%% *} said=$(echo "$found" | cut -d' ' -f4-)
      verdict 1 "$wrong."
    fi
    sleep 0.25
  done
  verdict 0 "in $1 s, it did not happen that $wrong."
}

# omits_pods GENERATION WORKLOAD: the first write for that generation counts fewer pods than exist.
omits_pods() {
  await first_write "$1"
  sleep 1
  set -- $(first_write "$1") "$2"
  as_of=$1 said=$3
  exist=$(count "of=$5")
  text="the first write for generation $2 said $3, and the number of pods was $exist."
  if [ "$3" -lt "$exist" ]; then verdict 1 "$text"; else verdict 0 "$text"; fi
}
first_write() { writes | awk -v from="$writes_before" -v wanted="$1" 'NR > from && $2 == wanted { print; exit }' | grep .; }
