# shellcheck shell=dash
# sysctl: kernel.perf_event_paranoid=3
strobo run -o defaults -- known_loop 20
strobo run -e cycles -o refused -- known_loop 20 2>refusal.txt || echo "status $?" >>refusal.txt
