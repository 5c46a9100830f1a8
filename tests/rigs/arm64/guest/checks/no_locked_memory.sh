# shellcheck shell=dash
# sysctl: kernel.perf_event_mlock_kb=0
strobo run -e instructions,page-faults -o named -- known_loop 200
