# shellcheck shell=dash
strobo run -r 2000 -e instructions -o profile -- take_turns
