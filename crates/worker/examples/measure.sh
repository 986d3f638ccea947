#!/usr/bin/env bash
# measure.sh DEVICE DEGREE:PRODUCTS...: one worker, its server and the load example, all on this
# Linux machine. For each case it prints the jobs a second, and the cores that each process kept
# busy. It needs nats-server, cyclotome-worker and load on PATH.
set -euo pipefail

folder=$(mktemp -d)
trap 'kill $(jobs -p); wait; rm -rf "$folder"' EXIT
connection=(--server "nats://127.0.0.1:${PORT:=4223}")

await() { timeout 60 sh -c "until grep -qs ready '$folder/$1.log'; do sleep 0.1; done"; }
ticks() { for pid; do awk '{ printf "%d ", $14 + $15 }' "/proc/$pid/stat"; done; }

nats-server --jetstream --addr 127.0.0.1 --port "$PORT" --store_dir "$folder" 2>"$folder/server.log" &
server=$!
await server
cyclotome-worker setup "${connection[@]}" --tenant acme
cyclotome-worker run "${connection[@]}" --device "$1" 2>"$folder/worker.log" &
worker=$!
await worker

echo degree,products,bytes,jobs_per_second,server_cores,worker_cores,client_cores
for case in "${@:2}"; do
  load "${connection[@]}" --tenant acme --degree "${case%:*}" --products "${case#*:}" >"$folder/load.log" &
  client=$!
  await load
  before=$(ticks $server $worker $client)
  sleep 5
  after=$(ticks $server $worker $client)
  wait $client
  echo "${case/:/ } $(tail -n 1 "$folder/load.log" | awk '{ print $1, $5 }') $before $after" |
    awk -v span=$((5 * $(getconf CLK_TCK))) '{
      printf "%s,%s,%s,%s", $1, $2, $3, $4
      for (i = 5; i < 8; i++) printf ",%.1f", ($(i + 3) - $i) / span
      print ""
    }'
  rm "$folder/load.log"
done
