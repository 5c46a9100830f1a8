#%Module1.0
# For Environment Modules and Lmod. It finds the installation from its own place, PREFIX/share/modulefiles/strobo.

module-whatis "A sampling profiler for scientific and parallel programs"
proc ModulesHelp {} {
    puts stderr "Profile a program with 'strobo run --report -- PROGRAM'. See 'man strobo'."
}
conflict strobo

set self [file normalize $ModulesCurrentModulefile]
while {[file type $self] eq "link"} {
    set self [file normalize [file join [file dirname $self] [file readlink $self]]]
}
set prefix [file normalize [file dirname $self]/../../..]

prepend-path PATH $prefix/bin
prepend-path LD_LIBRARY_PATH $prefix/lib
prepend-path PKG_CONFIG_PATH $prefix/lib/pkgconfig
prepend-path CMAKE_PREFIX_PATH $prefix
