# shellcheck shell=dash
strobo events 'PAPI_*' --format json >presets.json
strobo run -e cache-misses -o refused -- known_loop 1 2>refusal.txt || echo "status $?" >>refusal.txt
export LIBPFM_FORCE_PMU=arm_a64fx
strobo events 'PAPI_*' --format json >a64fx.json
sed -n 's/.*"native": "\([A-Z].*\)",/\1/p' a64fx.json | grep -v '^[Li].*-' | xargs pfm_encode >a64fx.txt
