// What needs no second build. scripts/check-install does the rest.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Profiles a program with only `prefix` and the system to draw on, and checks that no other library was loaded.
void expect_to_profile(const Sandbox& sandbox, const std::string& prefix, const std::string& allowed_libraries = ".") {
    const std::string strobo = "env -i PATH=/usr/bin:/bin LD_DEBUG=files LD_DEBUG_OUTPUT=loaded " +
                               shell_word(sandbox.path() / prefix / "bin/strobo");
    sandbox.output_of(strobo + " run -e page-faults -o p -- bash -c 'for ((i = 0; i < 60000; ++i)); do :; done'");
    const auto report = nlohmann::json::parse(sandbox.output_of(strobo + " report p --format json"));
    EXPECT_GT(report["totals"]["samples"], 0);
    EXPECT_GT(report["totals"]["complete_stack_share"], 0.5);
    const std::string loaded = "sed -n 's/.*calling init: //p' loaded.* | grep . | xargs -d '\\n' realpath | sort -u";
    EXPECT_THAT(sandbox.output_of(loaded), AllOf(HasSubstr("libstrobo-preload.so"), Not(HasSubstr(build_dir()))));
    EXPECT_EQ(sandbox.run(loaded + " | grep -vE " + shell_word(allowed_libraries)).out, "");
}

std::string make_package(const char* generator) {
    return "cpack --config " + shell_word(build_dir() / "CPackConfig.cmake") + " -B made -G " + generator;
}

TEST(Installation, StillWorksAfterAMoveWithItsManPageCompletionAndModule) {
    const Sandbox sandbox;
    sandbox.output_of("cmake --install " + shell_word(build_dir()) + " --prefix first && mv first moved");
    expect_to_profile(sandbox, "moved");

    const std::string in_module =
        "eval \"$(modulecmd bash use $PWD/moved/share/modulefiles)\"; "
        "eval \"$(modulecmd bash load strobo)\"; ";
    const std::string prefix = canonical(sandbox.path()) / "moved";
    EXPECT_EQ(sandbox.output_of(in_module + "type -p strobo"), prefix + "/bin/strobo\n");
    EXPECT_THAT(sandbox.output_of(in_module + "pkg-config --cflags strobo"), HasSubstr(prefix));

    const Outcome manual = sandbox.run("groff -man -Tascii -ww -P -cbou moved/share/man/man1/strobo.1");
    EXPECT_EQ(manual.err, "");
    EXPECT_THAT(manual.out, AllOf(HasSubstr("STROBO_RATE"), HasSubstr("--no-stacks"), HasSubstr("--fail-above")));

    const auto completions = [&](const std::string& words) {
        return sandbox.output_of(". moved/share/bash-completion/completions/strobo; COMP_WORDS=(strobo " + words +
                                 "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _strobo; echo -n ${COMPREPLY[*]}");
    };
    EXPECT_EQ(completions("r"), "report run");
    EXPECT_EQ(completions("run --no"), "--no-stacks");
    EXPECT_EQ(completions("run --clock ''"), "cpu wall");
    EXPECT_EQ(completions("report p --format sp"), "speedscope");
    EXPECT_THAT(completions("run -- cpac"), HasSubstr("cpack"));
    EXPECT_EQ(completions("run -- ls --"), "");
}

TEST(Installation, InTheBuildTreeTakesNoLibraryFromTheCurrentDirectory) {
    const Sandbox sandbox;
    for (const char* name : {"libstdc++.so.6", "libdw.so.1", "libpfm.so.4", "libunwind.so.8", "liblzma.so.5"}) {
        sandbox.write(name, "not a library");
    }
    sandbox.output_of("strobo run -r 250 -e page-faults -o p -- baseline");
    EXPECT_GT(sandbox.report("p")["totals"]["complete_stack_share"], 0.9);
}

TEST(Installation, FromTheTarballNeedsOnlyTheHostsCLibrary) {
    const Sandbox sandbox;
    sandbox.output_of(make_package("TGZ") + " && mkdir 'my tools' && tar xf made/*.tar.gz -C 'my tools' --strip 1");
    // libtinfo is bash's own.
    expect_to_profile(sandbox, "my tools", "/my tools/|/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|tinfo))\\.so");
}

TEST(Installation, FromTheDebNamesItsLibrariesInsteadOfHoldingThem) {
    const Sandbox sandbox;
    sandbox.output_of(make_package("DEB") + " && dpkg-deb --extract made/*.deb root");
    EXPECT_THAT(sandbox.output_of("dpkg-deb --field made/*.deb Depends"),
                AllOf(HasSubstr("libdw1"), HasSubstr("libpfm4")));
    EXPECT_FALSE(exists(sandbox.path() / "root/usr/lib/strobo"));
    expect_to_profile(sandbox, "root/usr");
}

}  // namespace
}  // namespace strobo::test
