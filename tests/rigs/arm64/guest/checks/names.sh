# shellcheck shell=dash
strobo run -e cache-misses -o refused -- known_loop 1 2>refusal.txt || echo "status $?" >>refusal.txt
export LIBPFM_FORCE_PMU=arm_a64fx
strobo events 'PAPI_*' --format json >a64fx.json
pfm_encode INST_RETIRED L1D_CACHE_REFILL FP_DP_SCALE_OPS_SPEC FP_DP_FIXED_OPS_SPEC >a64fx.txt
