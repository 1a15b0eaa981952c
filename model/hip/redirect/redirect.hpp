// An audit module for the dynamic loader (rtld-audit(7)), which keeps each process of a run on the
// model. It lives in a namespace of the loader's, with a C library of its own, and in every process
// of the run; so it uses nothing of the C++ library.
#pragma once

#include <link.h>

namespace wavecheck::redirect {

// This module's file. The drop-in library is beside it.
const char* own_path();
// The length of its folder, with the last slash.
int own_folder_length();

// Notes the run's variables, before the program can change them. False outside a run.
bool remember_environment();
void remember_program(link_map* program);
// What is called in place of a function of the C library, which may be that function itself.
uintptr_t stand_in_for(const char* name, uintptr_t function);
// The same for those of transfers.hpp.
uintptr_t stand_in_for_transfer(const char* name, uintptr_t function);
// Keeps a function of the drop-in library, if it is the one that those report to.
void note_transfer_hook(const char* name, uintptr_t function);

// The same for a function that is not the C library's; see early_calloc.cpp.
uintptr_t stand_in_for_early_calloc(const char* name, uintptr_t function);
// The program and its libraries are relocated, and are about to be initialised.
void note_program_is_loaded();

}  // namespace wavecheck::redirect
