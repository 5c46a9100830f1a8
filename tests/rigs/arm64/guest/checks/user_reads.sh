# shellcheck shell=dash
strobo info --format json >info.json
strobo run -e cycles,instructions -o named -- known_loop 400
strobo run -o defaults -- known_loop 200
STROBO_EVENTS='papi_tot_ins, PAPI_TOT_CYC,' STROBO_OUTPUT=preloaded LD_PRELOAD=/strobo/lib/libstrobo-preload.so \
    known_loop 200
strobo run -e cycles,instructions -o descriptors -- open_descriptors >descriptors.txt
strobo run -e @/checks/twelve_events.txt -o multiplexed -- known_loop 200
strobo run -e instructions -o family -- family
strobo run -r 2500 -o lookups -- lookups
strobo run -r 1000 -e cycles,instructions -o retuned -- known_loop 400
strobo run -r 1000 -e @/checks/twelve_events.txt -o retuned_multiplexed -- known_loop 800
