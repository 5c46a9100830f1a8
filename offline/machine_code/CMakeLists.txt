# LLVM's disassemblers are linked statically. Its shared library is ten times their size, and every command would wait
# for it to load. llvm-config is asked because LLVM's CMake package needs all of LLVM's own dependencies.
find_program(STROBO_LLVM_CONFIG llvm-config REQUIRED)
function(ask_llvm_config variable)
  execute_process(COMMAND "${STROBO_LLVM_CONFIG}" --link-static ${ARGN} OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm_config(llvm_headers --includedir)
ask_llvm_config(llvm_libraries --libfiles x86disassembler x86desc aarch64disassembler aarch64desc)
ask_llvm_config(llvm_needs --system-libs)
# Only other parts of LLVM use these.
list(FILTER llvm_needs EXCLUDE REGEX "z3|xml2")

strobo_folder_library(strobo_machine_code)
target_include_directories(strobo_machine_code SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(strobo_machine_code PUBLIC strobo_profile
  PRIVATE strobo_symbols fmt::fmt ${llvm_libraries} ${llvm_needs} Threads::Threads)
