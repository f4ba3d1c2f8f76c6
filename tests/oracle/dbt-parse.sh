#!/usr/bin/env bash
# Has dbt itself parse the export of every example, and the sample project. It connects to nothing.
# Usage, from the repository's root: dbt-parse.sh LAGLINE DBT
set -euo pipefail
lagline=$1 dbt=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Every warning is an error, but that dbt-core's list of config keys lacks some of the adapter's.
strict='{"error": "all", "silence": ["CustomKeyInConfigDeprecation", "DeprecationsSummary"]}'

parse() {
  DO_NOT_TRACK=1 "$dbt" parse --quiet --warn-error-options "$strict" --no-version-check \
    --no-send-anonymous-usage-stats --project-dir "$1" --profiles-dir "$1"
  echo "dbt parsed $(basename "$1")"
}

for script in examples/*.sql tests/fixtures/awkward.sql; do
  project=$scratch/$(basename "$script" .sql)
  "$lagline" export "$script" --as dbt --out "$project" 2>"$scratch/notes" || {
    cat "$scratch/notes" >&2
    exit 1
  }
  parse "$project"
done

cp -R examples/dbt "$scratch/ferries"
sed 's/^pipeline:/ferries:/' "$scratch/orders/profiles.yml" >"$scratch/ferries/profiles.yml"
parse "$scratch/ferries"
