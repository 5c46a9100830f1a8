# Everything that builds strobo, from conda-forge and without root. docs/tasks/install.md has the commands.
name: strobo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - c-compiler
  - cxx-compiler
  # The oldest C library that the result then runs on: RHEL 8's.
  - sysroot_linux-64 =2.28
  - cmake >=3.21
  - ninja
  - pkg-config
  - cli11
  - elfutils
  - fmt
  - libboost-devel
  - liblzma-devel
  - libunwind
  # Its disassemblers are linked statically.
  - llvmdev
  - nlohmann_json
  # With libpfm4.
  - papi
  - zlib
  - zstd
  - zstd-static
