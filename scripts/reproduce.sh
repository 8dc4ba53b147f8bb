#!/usr/bin/env bash
# Run every shipped spec into results/, then rewrite the tables in docs/reproduction.md.
# Use the project's environment: uv run scripts/reproduce.sh [options for `rebalance run`]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

rebalance run "$root"/configs/*.yaml --out "$root/results" "$@"
rebalance report "$root/results/benchmark_rebalancing"
python "$root/scripts/claims/tables.py" "$root/results" "$root/docs/reproduction.md"
