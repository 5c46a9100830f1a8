#include "tests/end_to_end/counting/node.h"

namespace strobo::test {
namespace {

class Package : public testing::Test {
protected:
    Package() {
        box.output_of(
            fmt::format("cmake --install {} --prefix installed && mv installed 'moved prefix' && cp -r {} source",
                        shell_word(build_dir() / "runtime/libstrobo"),
                        shell_word(source_dir() / "tests/end_to_end/counting/consumer")));
    }

    Sandbox box;
};

TEST_F(Package, FindPackageServesThreeLanguagesAndCanCompileTheCallsOut) {
    const std::string build =
        "{ cmake -S source -B b -G Ninja -DCMAKE_PREFIX_PATH=\"$PWD/moved prefix\" $OFF && ninja -C b; } >&2; ";
    const std::string run_all = "b/in_c && b/in_cpp && b/in_fortran";
    EXPECT_THAT(box.output_of(build + run_all),
                AllOf(testing::ContainsRegex("\nfrom C +1 "), testing::ContainsRegex("\nfrom C\\+\\+ +1 "),
                      testing::ContainsRegex("\nfrom Fortran +1 "), HasSubstr("open region|can't end 'nothing'")));
    EXPECT_EQ(box.output_of("OFF=-DSTROBO_DISABLE=ON; " + build + run_all), "");
    EXPECT_THAT(box.output_of("readelf -d b/in_*; nm b/in_c"), Not(HasSubstr("strobo")));
}

TEST_F(Package, PkgConfigServesCAndFortranWithoutACppRuntime) {
    const std::string flags = " $(PKG_CONFIG_PATH='moved prefix/lib/pkgconfig' pkg-config --cflags --libs strobo)";
    EXPECT_THAT(box.output_of("eval cc source/main.c -o in_c" + flags + "; eval gfortran source/main.f90 -o in_f" +
                              flags + "; ./in_c && ./in_f"),
                AllOf(HasSubstr("from C"), HasSubstr("from Fortran")));
    EXPECT_THAT(box.output_of("ldd in_c"),
                AllOf(HasSubstr("moved prefix"), Not(HasSubstr("stdc++")), Not(HasSubstr("libgcc"))));
    EXPECT_EQ(box.output_of("nm -D --defined-only moved*/lib/libstrobo.so | awk '$3 !~ /^strobo_/'"), "");
}

TEST_F(Package, TheFortranModuleHasEveryCodeAndCallOfTheHeader) {
    const std::string header = "moved*/include/strobo.h";
    const std::string module = "moved*/include/strobo.F90";
    EXPECT_EQ(box.output_of(R"(sed -En 's/.* X\((STROBO_\w+), ([0-9]+),.*/\1 = \2/p' )" + header),
              box.output_of(R"(grep -Eo 'STROBO_(OK|ERROR\w+) = [0-9]+' )" + module));
    const std::string calls = R"( | grep -Eo 'strobo_\w+\(' | sort -u)";
    EXPECT_EQ(box.output_of("cat " + header + calls), box.output_of("cat " + module + calls));
}

}  // namespace
}  // namespace strobo::test
