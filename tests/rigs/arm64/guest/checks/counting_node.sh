# shellcheck shell=dash
# sysctl: kernel.perf_event_paranoid=0 kernel.perf_user_access=0
strobo stat --per-cpu --format json -o node.json -e instructions:u,cycles:u -- known_loop 200
region_loop >regions.json
