# shellcheck shell=dash
strobo stat --format json -o default.json -- known_loop 200
perf stat -x, -e instructions -o perf.csv -- known_loop 200
strobo stat --format json -o children.json -e instructions -- sh -c 'known_loop 100 & known_loop 100; wait'
strobo stat --format json -o multiplexed.json -e @/checks/twelve_events.txt -- known_loop 200
region_loop >regions.json
STROBO_EVENTS=instructions region_loop >regions_alone.json
strobo run -o profile -- region_loop >/dev/null
