// Stands for a program with HIP's runtime linked in: it has device code, and needs no libamdhip64.
[[gnu::used, gnu::retain, gnu::section(".hip_fatbin")]] const char kDeviceCode[] = "code";

int main() { return 0; }
