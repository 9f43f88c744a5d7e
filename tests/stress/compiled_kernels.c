/* A sweep runs one job thousands of times, and cannot afford to compile in each. A kernel that an earlier
 * run has compiled is handed out again, unless a place inside its compilation is to be noted or to fail, or
 * the last one had a fault, after which the compiler has to show that it still works. */
#include "lib/base/key.h"
#include "lib/device/compiler.h"
#include "tests/stress/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef struct kept_kernel {
    hf_key key;
    place_counts places; /* that its compilation passes */
    hf_binary binary;
    char code[256 << 10];
} kept_kernel;

static struct {
    int count;
    kept_kernel items[128];
} *kept;

void share_compiled_kernels(void) {
    kept = mmap(NULL, sizeof *kept, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(kept != MAP_FAILED);
}

static const kept_kernel *find(hf_key key) {
    for (int i = 0; i < kept->count; i++)
        if (hf_key_equal(kept->items[i].key, key))
            return &kept->items[i];
    return NULL;
}

static void keep(hf_key key, place_counts before, const hf_binary *binary) {
    if (!faults.is_armed || faults.struck || kept->count == HF_COUNT(kept->items) ||
        binary->size > sizeof kept->items->code)
        return;
    kept_kernel *added = &kept->items[kept->count++];
    added->key = key, added->binary = *binary;
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++)
        added->places.of[kind] = faults.passed.of[kind] - before.of[kind];
    memcpy(added->code, binary->code, binary->size);
}

static void hand_out(const kept_kernel *kernel, hf_binary *binary) {
    fault_state before = faults;
    faults.is_armed = false;
    *binary = kernel->binary;
    binary->code = malloc(binary->size);
    memcpy(binary->code, kernel->code, binary->size);
    faults = before;
    for (int kind = 0; kind < FAULT_KIND_COUNT; kind++)
        faults.passed.of[kind] += kernel->places.of[kind];
}

/* The places of the compiler's set-up count towards the first kernel, even if that was handed out. */
static void set_up_uncounted(const hf_target *target) {
    fault_state before = faults;
    faults.is_armed = false;
    char identity[64];
    (void)hf_compiler_probe(target, identity, sizeof identity);
    faults = before;
}

WRAP(hf_status, hf_compile, (const hf_target *target, const char *source, hf_binary *binary)) {
    static bool has_handed_out, is_in_doubt;
    hf_key key = hf_key_with(hf_key_with((hf_key){{0}}, target->name), source);
    const kept_kernel *known = find(key);
    place_counts before = faults.passed;
    long places = known && faults.is_armed ? known->places.of[faults.kind] : 0;
    bool may_fail = faults.struck ? faults.persists : faults.chosen < before.of[faults.kind] + places;
    bool must_run = is_in_doubt || (places > 0 && (may_fail || faults.chosen == SURVEY));
    if (known && !must_run) {
        hand_out(known, binary);
        has_handed_out = true;
        return HF_OK;
    }
    if (has_handed_out)
        set_up_uncounted(target);
    hf_status status = __real_hf_compile(target, source, binary);
    is_in_doubt = status != HF_OK;
    if (status == HF_OK && !known)
        keep(key, before, binary);
    return status;
}
