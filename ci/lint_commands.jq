# One compile command for each file. The input is Ninja's list of commands, $cmake is CMake's, and
# the positional arguments are the files to be checked.

# HIP is built by custom commands, which CMake does not list.
def hip_commands:
  map(select(.command | contains(" -c -x hip "))
      | .command |= (split(" && ")[1]
                     | sub("^\\S*ccache "; "")
                     | gsub(" -Xclang=(-dependency-file|-MT) \\S+"; "")));

# For what is compiled only at run time, or by another project.
def default_command:
  "build/lib/wavecheck" as $support
  | (if endswith(".cl") then ["-cl-std=CL1.2"]
     elif (startswith("device/") and (endswith("/runtime.hpp") | not))
          or startswith("properties/mirror/") then
       ["--config=\($support)/code_object.cfg", "-nogpuinc", "-nogpulib", "-std=c++20",
        "-Wno-pragma-once-outside-header", "--offload-arch=gfx942", "-x", "hip"]
     elif startswith("examples/") and endswith(".cpp") then
       ["-std=c++20", "-I\($root)/include", "-DKERNEL_DIRECTORY=\".\""]
     elif test("^(crosscheck|bench/card|device)/") then
       ["--config=\($support)/program.cfg", "-std=c++20", "--offload-arch=gfx942",
        "--cuda-device-only", "-Wno-pragma-once-outside-header", "-x", "hip"]
     elif endswith(".c") then ["-x", "c"]
     else ["--config=\($support)/program.cfg", "--offload-arch=gfx942", "-x", "hip"]
     end) as $flags
  | {directory: $root, file: "\($root)/\(.)",
     arguments: (["clang++-22", "-I\($root)"] + $flags + ["-c", "\($root)/\(.)"])};

# unique_by keeps the first of each.
$cmake[0] + hip_commands + ($ARGS.positional | map(default_command)) | unique_by(.file)
