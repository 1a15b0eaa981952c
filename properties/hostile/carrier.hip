// A kernel with a hole for any code. The low registers, which sample encodings use, hold addresses
// of each kind, a buffer resource, and an address of the host.
using Resource = unsigned __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 128))) void carrier(char* buffer,
                                                                                     char* host) {
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): LDS has none
  __attribute__((shared)) int lds[1024];
  int stack[32];
  const unsigned lane = __builtin_amdgcn_workitem_id_x();
  const auto address = reinterpret_cast<unsigned long long>(buffer);
  const Resource resource{static_cast<unsigned>(address), static_cast<unsigned>(address >> 32),
                          4096, 0x20000};
  lds[lane] = 1;
  asm volatile(".fill 64, 4, 0xbf800000" ::"{v[0:1]}"(buffer + 16 * lane), "{v2}"(4 * lane),
               "{v[4:5]}"(&lds[lane]), "{v[6:7]}"(&stack[lane % 32]), "{v[8:9]}"(host + lane),
               "{s[8:11]}"(resource), "{s[12:13]}"(host)
               : "memory", "v127", "s90");
}
