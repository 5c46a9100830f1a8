#include <gmock/gmock.h>
#include <deque>

#include "offline/call_tree/call_tree.h"

namespace strobo::test {
namespace {

/// The stack as reports show it. A frame is "module!function", with ">symbol" after it if it names what it calls.
std::string shown_gpu_stack(const std::vector<std::string>& frames) {
    profile::Profile made;
    profile::Builder builder(made);
    call_tree::CallTree tree(builder);
    std::map<std::string, profile::Module> modules;
    std::deque<symbols::Site> sites;
    call_tree::CallTree::Path path = profile::Node::kWholeRoot;
    for (const std::string& frame : frames) {
        const size_t mark = frame.find('!');
        const size_t arrow = std::min(frame.find('>'), frame.size());
        profile::Module& module = modules[frame.substr(0, mark)];
        module.name = frame.substr(0, mark);
        sites.push_back(
            {&module, {{frame.substr(mark + 1, arrow - mark - 1)}}, frame.substr(std::min(arrow + 1, frame.size()))});
        path = tree.extend(path, tree.call(sites.back()));
    }
    std::string shown;
    for (auto node = tree.place(path, format::OpenMpState::none).node; node >= profile::Node::kFirst;
         node = made.nodes[node].parent) {
        const profile::Function& function = made.function_at(node);
        shown.insert(0, " " + function.name + (function.marker == profile::Marker::gpu_call ? "*" : ""));
    }
    return shown.substr(1);
}

TEST(GpuCalls, AreNamedByTheirEntry) {
    EXPECT_EQ(shown_gpu_stack({"app!f", "libcudart.so.12!cudaMemcpy", "libcuda.so.1!cuMemcpy", "libc.so.6!ioctl"}),
              "f cudaMemcpy*");
    EXPECT_EQ(shown_gpu_stack({"app!f>clFinish", "libpocl.so.2!POclFinish"}), "f clFinish*");
    EXPECT_EQ(shown_gpu_stack({"app!f", "app!cudaFree", "app!__cudart512", "libcuda.so.1!cuMemFree_v2"}),
              "f cudaFree*");
    EXPECT_EQ(shown_gpu_stack({"app!cudaHelper", "libcuda.so.1!cuCtxSynchronize"}), "cudaHelper cuCtxSynchronize*");
    EXPECT_EQ(shown_gpu_stack({"app!f", "libcuda.so.1!poll_device"}), "f [GPU]*");
}

TEST(GpuCalls, AreNeitherARuntimesThreadsNorCallbacksNorPartsOfMpi) {
    EXPECT_EQ(shown_gpu_stack({"libc.so.6!start_thread", "libpocl.so.2!serve"}), "start_thread serve");
    EXPECT_EQ(shown_gpu_stack({"app!f", "libOpenCL.so.1!clFinish", "app!done"}), "f clFinish done");
    EXPECT_EQ(shown_gpu_stack({"app!f", "libmpi.so.40!MPI_Send", "libcuda.so.1!cuMemcpy"}), "f MPI_Send");
    EXPECT_EQ(shown_gpu_stack({"app!clearCells", "app!cudaHelper"}), "clearCells cudaHelper");
}

}  // namespace
}  // namespace strobo::test
