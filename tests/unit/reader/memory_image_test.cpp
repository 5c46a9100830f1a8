#include <gmock/gmock.h>

#include <random>

#include "tests/unit/reader/built_files.h"

namespace strobo::test {
namespace {

class MemoryImage : public BuiltFiles, public testing::WithParamInterface<const char*> {
protected:
    void SetUp() override {
        box_.output_of(fmt::format(
            "set -e; src={}; mkdir kept; gcc $src/copy_from_memory.c -o copy -ldl; "
            "gcc -O2 -g -shared -fPIC -Wl,--build-id,-z,lazy {} $src/library.c -o lib.so; ./copy $PWD/lib.so image",
            shell_word(source_dir() / "tests/programs/reader"), GetParam()));
        identity_ = identity_of("lib.so");
        kept_ = "kept/" + symbols::kept_name(identity_);
        box_.output_of("mv lib.so judge.so");
        for (const char* function : {"before", "hidden", "after"})
            functions_.push_back(addresses_of("judge.so", function));
    }

    /// The names that the bytes of each of the three functions have, when the profile has kept `image`.
    std::vector<std::string> names_from(const std::string& image, symbols::Binary::Loss* loss = nullptr) {
        box_.write(kept_ + ".memory", image);
        symbols::Binaries binaries(box_.path() / "kept", {.inlined = true, .lines = true});
        symbols::Binary& binary = binaries.get(identity_);
        std::vector<std::string> names;
        for (const auto& addresses : functions_) {
            for (const uint64_t address : addresses) names.push_back(binary.site_at(address).frames[0].function);
        }
        names.erase(std::unique(names.begin(), names.end()), names.end());
        if (loss != nullptr) *loss = binary.loss();
        return names;
    }

    symbols::Identity identity_;
    std::string kept_;
    std::vector<std::vector<uint64_t>> functions_;
};

TEST_P(MemoryImage, GivesExportedNamesAndFunctionStartsAsTheLastResort) {
    const std::vector<std::string> expected{"before", fmt::format("lib.so+{:#x}", functions_[1][0]), "after"};
    auto loss = symbols::Binary::Loss::none;
    EXPECT_EQ(names_from(box_.read("image"), &loss), expected);
    EXPECT_EQ(loss, symbols::Binary::Loss::only_in_memory);
    // As a loader leaves it that does not change the dynamic section.
    EXPECT_EQ(names_from(box_.read("judge.so").substr(0, box_.read("image").size())), expected);

    box_.output_of("cp -p judge.so " + kept_);
    EXPECT_THAT(names_from(box_.read("image")), testing::ElementsAre("before", "hidden", "after"));
}

TEST_P(MemoryImage, ThatIsCutShortGivesOffsetsAndNoWrongName) {
    const std::string image = box_.read("image");
    std::mt19937 random(1);
    for (int round = 0; round < 30; ++round) {
        EXPECT_THAT(names_from(image.substr(0, random() % (round % 2 == 0 ? image.size() : 2000))),
                    testing::Each(testing::AnyOf("before", "after", testing::StartsWith("lib.so+0x"))));
    }
}

INSTANTIATE_TEST_SUITE_P(Linked, MemoryImage,
                         testing::Values("", "-Wl,--hash-style=sysv,--build-id=none", "-fuse-ld=lld",
                                         "-Wl,-Ttext-segment=0x7000000"));

}  // namespace
}  // namespace strobo::test
