// rapidcheck's rc::prop under Catch2. Apart from catch.hpp because it is slow to compile.
#pragma once

// clang-format off: rapidcheck/catch.h needs Catch2 first.
#include "properties/support/catch.hpp"
#include <rapidcheck.h>
#include <rapidcheck/catch.h>
// clang-format on
