# Writes version_text() to OUTPUT, and leaves that alone if it is up to date.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH root)
# `git archive` fills this in; see .gitattributes.
set(commit "$Format:%h$")
if(EXISTS ${root}/.git)
  execute_process(COMMAND git -C ${root} rev-parse --short HEAD
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT commit MATCHES "^[0-9a-f]+$")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
namespace wavecheck::cli {
const char* version_text() { return "@VERSION@ (commit @commit@, LLVM @LLVM@)"; }
}  // namespace wavecheck::cli
]])
