// strobo-resolve LIST: does for a collector loaded by plain LD_PRELOAD what `strobo run` would have done, in a process
// of its own, so that the program meets neither libpfm4 nor our C++ library. Prints '+' and the plan, or '-' and why
// not.

#include <cstdio>
#include <exception>

#include "runtime/hosted/events/planning.h"

int main(int argc, char** argv) {
    try {
        std::printf("+%s", strobo::events::plan_for_collector(argc == 2 ? argv[1] : "").c_str());
        return 0;
    } catch (const std::exception& error) {
        std::printf("-%s", error.what());
        return 1;
    }
}
