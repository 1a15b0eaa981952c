// arch: gfx90a
// flags: -O0
// The same program with branches in place of selects, and with many more spills.
#include "partial_waves.hip"
