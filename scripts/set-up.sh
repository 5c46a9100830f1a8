# shellcheck shell=bash
# What the other scripts share: they source this file, which moves to the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { echo "${0##*/}: $*" >&2; }
fail() {
    say "$*"
    exit 1
}
has() { command -v "$1" >/dev/null; }

# A line of scripts/packages/LIST.txt names a Debian package, or alternatives between bars. The alternative
# "command:NAME" is met by any program of that name, however it was installed.
is_present() {
    local choice
    for choice in ${1//|/ }; do
        if [[ $choice == command:* ]]; then
            has "${choice#command:}" && return
        elif [[ $(dpkg-query -W -f '${db:Status-Status}' "$choice" 2>/dev/null) == installed* ]]; then
            return
        fi
    done
    return 1
}

# missing_packages LIST...: prints the lines that are not met.
missing_packages() {
    local list line
    for list; do
        sed 's/#.*//; s/[[:space:]]//g; /^$/d' "scripts/packages/$list.txt"
    done | sort -u | while read -r line; do
        is_present "$line" || echo "$line"
    done
}

# Prints the first alternative of each line that this distribution has.
choose_packages() {
    local line choice
    while read -r line; do
        for choice in ${line//|/ }; do
            [[ $choice != command:* ]] || continue
            [[ $choice == "${line##*|}" || -n $(apt-cache madison "$choice") ]] && break
        done
        echo "$choice"
    done
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_use_apt() {
    has apt-get || return
    ((EUID == 0)) || { has sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo true; }; }; }
}

apt_get() {
    # A CI machine is thrown away, so dpkg need not wait for the disk.
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 \
        ${CI:+-o DPkg::Options::=--force-unsafe-io} --no-install-recommends "$@" >/dev/null
}

update_package_index() {
    # One broken source of the user's needn't keep us from the others.
    [[ -n ${index_is_fresh:-} ]] || apt_get update || say "apt-get update failed; trying the index as it is"
    index_is_fresh=1
}

# install_packages [--download-only] LIST...: fails, naming them, if some are missing and apt can't be used.
install_packages() {
    local options=() missing packages
    [[ $1 != --* ]] || { options=("$1") && shift; }
    missing=$(missing_packages "$@")
    [[ -n $missing ]] || return 0
    if ! can_use_apt; then
        say "can't use apt to install what is missing. Debian's names for it: $(choose_packages <<<"$missing" 2>/dev/null | xargs)"
        return 1
    fi
    update_package_index
    mapfile -t packages < <(choose_packages <<<"$missing")
    ((${#options[@]})) || say "installing ${packages[*]}"
    apt_get install "${options[@]}" "${packages[@]}"
}

# The tools that test and lint the HTML report.
install_node_packages() {
    [[ tests/browser/node_modules/.package-lock.json -nt tests/browser/package-lock.json ]] ||
        npm ci --prefix tests/browser --ignore-scripts --no-audit --no-fund --loglevel error
}

# Open MPI 5 has another launcher than Debian's 4. Only that and the libraries that it loads are taken: the rest is six
# times their size. Without micromamba its tests are skipped.
install_open_mpi_5() {
    local prefix=$PWD/build/openmpi5
    has micromamba && [[ ! -e $prefix/bin/mpirun ]] || return 0
    say "installing conda-forge's Open MPI 5 into build/openmpi5"
    # The pin chooses the libxml2 that does without ICU.
    MAMBA_PINNED_PACKAGES='icu<0.0a0' micromamba create --yes --quiet --prefix "$prefix" --no-deps \
        --override-channels --channel conda-forge \
        openmpi=5 libpmix libevent libnl libhwloc libxml2-16 libiconv libzlib >/dev/null
}

# The oldest and the newest CPython that strobo reads in every kind of build, and the one whose frames are most often half
# linked. Each has the one library that the tests' scripts need. The tests also try any other that is in build/python.
install_pythons() {
    local version
    for version in 3.9 3.12 3.14; do
        if ! has micromamba || [[ -e build/python/$version/bin/python ]]; then continue; fi
        say "installing conda-forge's Python $version into build/python"
        micromamba create --yes --quiet --prefix "$PWD/build/python/$version" --no-deps --no-pyc \
            --override-channels --channel conda-forge "python=$version.*=*[0-9n]" libffi >/dev/null
    done
}

# build PRESET [CMAKE_OPTION...]
build() {
    cmake --preset "$@" --log-level=WARNING >/dev/null
    cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
