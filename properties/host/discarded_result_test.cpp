#include "model/hip/host/discarded_result.hpp"

#include <initializer_list>
#include <vector>

#include "model/number/integers.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::hip {
namespace {

using Code = std::vector<u8>;

const Code kClearResult{0x31, 0xc0}, kTestResult{0x85, 0xc0}, kReturn{0xc3};
const Code kCallLibrary{0xff, 0x15, 0, 0, 0, 0};

bool discards(std::initializer_list<Code> instructions) {
  Code code;
  for (const Code& each : instructions) code.insert(code.end(), each.begin(), each.end());
  code.resize(code.size() + 16, 0xcc);  // int3
  return discards_result(code.data());
}

TEST_CASE("an instruction that overwrites the result discards it") {
  const Code writer = GENERATE(Code{0x31, 0xc0},              // xor %eax, %eax
                               Code{0xff, 0x15, 0, 0, 0, 0},  // call *0(%rip)
                               Code{0xb8, 1, 0, 0, 0},        // mov $1, %eax
                               Code{0x48, 0x8b, 0x45, 0xf8},  // mov -8(%rbp), %rax
                               Code{0x4c, 0x89, 0xc0},        // mov %r8, %rax
                               Code{0x58});                   // pop %rax
  CHECK(discards({writer}));
}

TEST_CASE("an instruction that reads the result, or is not known, may heed it") {
  const Code reader = GENERATE(Code{0x85, 0xc0},              // test %eax, %eax
                               Code{0xc3},                    // ret
                               Code{0x89, 0xc3},              // mov %eax, %ebx
                               Code{0x89, 0xc0},              // mov %eax, %eax
                               Code{0x89, 0x45, 0xfc},        // mov %eax, -4(%rbp)
                               Code{0x3d, 0x58, 2, 0, 0},     // cmp $600, %eax
                               Code{0x83, 0xf8, 0},           // cmp $0, %eax
                               Code{0x8d, 0x40, 1},           // lea 1(%rax), %eax
                               Code{0x8b, 0x04, 0x83},        // mov (%rbx,%rax,4), %eax
                               Code{0x44, 0x31, 0xc0},        // xor %r8d, %eax
                               Code{0x66, 0xb8, 0, 0},        // mov $0, %ax
                               Code{0x66, 0x0f, 0x6e, 0xc0},  // movd %eax, %xmm0
                               Code{0x41, 0x90},              // xchg %eax, %r8d
                               Code{0xff, 0xd0},              // call *%rax
                               Code{0x50});                   // push %rax
  CHECK_FALSE(discards({reader, kClearResult}));
}

TEST_CASE("an instruction that leaves the result alone is passed over, by its whole length") {
  const Code other = GENERATE(Code{0x48, 0x89, 0xdf},                    // mov %rbx, %rdi
                              Code{0x45, 0x31, 0xc0},                    // xor %r8d, %r8d
                              Code{0x41, 0xb8, 1, 0, 0, 0},              // mov $1, %r8d
                              Code{0x48, 0xbf, 1, 0, 0, 0, 1, 0, 0, 0},  // movabs $..., %rdi
                              Code{0x48, 0x8b, 0x7c, 0x24, 8},           // mov 8(%rsp), %rdi
                              Code{0x48, 0x8d, 0x3d, 0, 0, 0, 0},        // lea 0(%rip), %rdi
                              Code{0xc7, 0x45, 0xfc, 0, 0, 0, 0},        // movl $0, -4(%rbp)
                              Code{0x81, 0xfb, 0, 1, 0, 0},              // cmp $256, %ebx
                              Code{0xff, 0xcb},                          // dec %ebx
                              Code{0x0f, 0x29, 0x84, 0x24, 0, 1, 0, 0},  // movaps to the stack
                              Code{0x66, 0x2e, 0x0f, 0x1f, 0x44, 0, 0},  // nop
                              Code{0xf3, 0x0f, 0x1e, 0xfa});             // endbr64
  CHECK(discards({other, kClearResult}));
  CHECK_FALSE(discards({other, kTestResult, kClearResult}));
}

TEST_CASE("a result is discarded only if it is on every path") {
  const Code may_skip_two_bytes{0x75, 2}, call_past_two_bytes{0xe8, 2, 0, 0, 0};
  CHECK(discards({may_skip_two_bytes, kClearResult, kCallLibrary}));
  CHECK_FALSE(discards({may_skip_two_bytes, kClearResult, kTestResult}));
  CHECK_FALSE(discards({may_skip_two_bytes, kTestResult, kClearResult}));
  CHECK(discards({call_past_two_bytes, kTestResult, kClearResult}));
  CHECK_FALSE(discards({call_past_two_bytes, kTestResult, kReturn}));
  CHECK_FALSE(discards({Code{0xeb, 0xfe}}));  // a jump to itself
}

}  // namespace
}  // namespace wavecheck::hip
