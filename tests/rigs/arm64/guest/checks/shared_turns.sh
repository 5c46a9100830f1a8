# shellcheck shell=dash
strobo run -r 1000 -e @/checks/twelve_events.txt -o profile -- \
    workload seconds=0.5 lanes=2 pace=0.001 wait=phases meter=count >truths.json
