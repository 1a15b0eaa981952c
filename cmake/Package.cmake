# CPack's tarball and Debian package. Both hold the installed tree.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The wavecheck project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tests AMD GPU kernels without a GPU")
set(CPACK_PACKAGE_DESCRIPTION "wavecheck executes the machine code of HIP and Triton kernels on the host, and
names the source line of a race, an overrun, an uninitialised value or a
missing wait.")
set(CPACK_PACKAGE_FILE_NAME wavecheck-${wavecheck_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What cc, verify and fuzz compile with. clang-tools-22 holds the offload bundler, which runs the
# llvm-objcopy of llvm-22.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, clang-tools-22, libamdhip64-dev, lld-22, llvm-22")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libedit2, librapidcheck-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, python3")

include(CPack)
