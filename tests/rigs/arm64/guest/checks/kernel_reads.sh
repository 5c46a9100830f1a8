# shellcheck shell=dash
# sysctl: kernel.perf_user_access=0
strobo info --format json >info.json
strobo run -e cycles,instructions -o named -- known_loop 400
strobo run -e cycles,instructions -o descriptors -- open_descriptors >descriptors.txt
strobo run -e @/checks/twelve_events.txt -o multiplexed -- known_loop 400
strobo run -e instructions -o family -- family
strobo run -r 1000 -e cycles,instructions -o retuned -- known_loop 400
strobo run -r 1000 -e @/checks/twelve_events.txt -o retuned_multiplexed -- known_loop 600
