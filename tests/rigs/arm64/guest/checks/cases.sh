# shellcheck shell=dash
for name in baseline_thread deep_recursion fibers fork_child own_sigprof segv_longjmp signals_all_handled \
    small_altstack; do
    # No stack is whole in the middle of a switch of fibers. It takes many samples to pin that share down.
    rate=1000
    [ "$name" != fibers ] || rate=5000
    strobo run -r "$rate" -o "$name" -- "$name" >"$name.txt" 2>&1 || echo "status $?" >>"$name.txt"
done
