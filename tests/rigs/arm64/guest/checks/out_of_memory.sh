# shellcheck shell=dash
# memory.max: 64M
strobo run --memory -o leak -- leaks || echo "status $?" >leak.txt
grep oom_kill /sys/fs/cgroup/out_of_memory/memory.events >>leak.txt
