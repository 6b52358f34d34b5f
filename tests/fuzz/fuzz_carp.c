#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const names[] = {"m.pts",  "m.elem", "m.lon", "m.vtx",
                                        "m.surf", "m.dat",  NULL};
    return fuzz_mesh(names, data, size);
}
