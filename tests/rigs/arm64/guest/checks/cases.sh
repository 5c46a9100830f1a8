# shellcheck shell=dash
for name in baseline_thread deep_recursion fibers fork_child own_sigprof segv_longjmp signals_all_handled \
    small_altstack; do
    strobo run -r 1000 -o "$name" -- "$name" >"$name.txt" 2>&1 || echo "status $?" >>"$name.txt"
done
