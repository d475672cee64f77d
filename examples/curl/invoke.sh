#!/bin/sh
# Invokes one action with the JSON on standard input, and waits for the grade.
# It can be stopped and run again at any point.
set -eu
: "${ANLYON_BASE_URL:?}" "${ANLYON_AGENT_KEY:?}"
[ $# -eq 2 ] || { echo 'usage: invoke.sh ACTION OPERATION_KEY < input.json' >&2; exit 1; }

answer=$(mktemp)
trap 'rm -f "$answer"' EXIT

# Repeating a request is safe, because of its operation key.
call() {
  path=$1
  shift
  curl --silent --show-error --fail-with-body --retry 4 --retry-connrefused --max-time 70 --output "$answer" \
    -H "Authorization: Bearer $ANLYON_AGENT_KEY" "$@" "$ANLYON_BASE_URL/api/v2$path" || { cat "$answer" >&2; exit 1; }
}

# Reads a member of the receipt from an indented answer. With jq, this is: jq -r ".data.$1"
member() { sed -n "s/^    \"$1\": \"\(.*\)\",\{0,1\}\$/\1/p" "$answer"; }

input=$(cat)
key=$(printf %s "$2" | sed 's/["\\]/\\&/g')
call "/actions/$1/invoke?pretty" -H 'Content-Type: application/json' --data-binary @- <<BODY
{"operationKey": "$key", "input": $input}
BODY

while [ "$(member grade)" = pending ]; do
  member guidance >&2
  call "/actions/invocations/$(member id)?pretty&waitSeconds=55"
done

printf '%s: %s\n' "$(member grade)" "$(member guidance)"
case $(member grade) in confirmed | acknowledged) ;; *) exit 2 ;; esac
