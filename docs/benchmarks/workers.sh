#!/usr/bin/env bash
# workers.sh DEVICE DEGREE:PRODUCTS:WORKERS:TENANTS...
#
# For each case, runs a new server, the workers, and the load example for each tenant, all on this
# Linux machine. Prints CSV: the jobs a second, and the cores that each kind of process kept busy.
# It needs nats-server, cyclotome-worker and load on PATH.
set -euo pipefail

device=$1
connection=(--server "nats://127.0.0.1:${PORT:=4223}")

# Waits until the named logs say "ready".
await() {
  for log; do timeout 60 sh -c "until grep -qs ready '$log'; do sleep 0.05; done"; done
}

# The CPU time of some processes so far, in clock ticks.
ticks() { for pid; do cat "/proc/$pid/stat"; done | awk '{ sum += $14 + $15 } END { print sum }'; }

measure() (
  IFS=: read -r degree products workers tenants <<<"$1"
  cd "$(mktemp -d)"
  trap 'kill -KILL $(jobs -p); wait 2>/dev/null; rm -rf "$PWD"' EXIT
  nats-server --jetstream --addr 127.0.0.1 --port "$PORT" --store_dir . 2>server &
  server=$! worker_ids=() client_ids=()
  await server
  cyclotome-worker setup "${connection[@]}" $(seq -f --tenant=t%g "$tenants")
  for log in $(seq -f worker%g "$workers"); do
    cyclotome-worker run "${connection[@]}" --device "$device" 2>"$log" &
    worker_ids+=($!)
    await "$log"
  done
  for tenant in $(seq -f t%g "$tenants"); do
    load "${connection[@]}" --tenant "$tenant" --degree "$degree" --products "$products" >"$tenant" &
    client_ids+=($!)
  done
  await $(seq -f t%g "$tenants")

  all_ticks() { echo "$(ticks $server) $(ticks "${worker_ids[@]}") $(ticks "${client_ids[@]}")"; }
  before=$(all_ticks)
  sleep 5
  after=$(all_ticks)
  for client in "${client_ids[@]}"; do wait "$client"; done
  printf '%s,' "${1//:/,}"
  awk '/bytes a job/ { bytes = $1; rate += $5 } END { printf "%d,%.1f", bytes, rate }' t*
  awk -v span=$((5 * $(getconf CLK_TCK))) \
    '{ for (i = 1; i < 4; i++) printf ",%.1f", ($(i + 3) - $i) / span; print "" }' <<<"$before $after"
)

echo degree,products,workers,tenants,bytes,jobs_per_second,server_cores,worker_cores,client_cores
for case in "${@:2}"; do measure "$case"; done
