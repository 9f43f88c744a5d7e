/* Puts a relay before each function that the library looks up in a vendor's runtime or compiler. */
#include "lib/base/status.h"
#include "lib/device/vendor_api.h"
#include "tests/stress/faults.h"

#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define IGNORE_LEAKS(ignores) ((ignores) ? __lsan_disable() : __lsan_enable())
#else
#define IGNORE_LEAKS(ignores) (void)0
#endif

enum { UNKNOWN_ERROR = 999 };

/* Every parameter and result of these functions is an integer or a pointer, so one signature relays all. */
typedef intptr_t word;
#define PARAMETERS                                                                                           \
    word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m,  \
        word n, word o
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o
typedef word vendor_function(PARAMETERS);

typedef struct relay {
    const char *name;
    fault_kind kind;
    vendor_function *stand_in, *real;
} relay;

/* These do their work before they fail, since a caller has no other way to get it done. */
static bool gives_back(const char *name) {
    return strstr(name, "Free") || strstr(name, "Unload") || strstr(name, "Destroy") || strstr(name, "Pop");
}

static word pass_on(const relay *r, PARAMETERS) {
    bool fails = strcmp(r->name, "hipGetErrorString") != 0 && fault_strikes(r->kind, r->name, "error 999");
    if (fails && !gives_back(r->name))
        return UNKNOWN_ERROR;
    /* The doubles count their own objects. */
    if (r->kind == FAULT_RUNTIME)
        IGNORE_LEAKS(true);
    word result = r->real(ARGUMENTS);
    if (r->kind == FAULT_RUNTIME)
        IGNORE_LEAKS(false);
    return fails ? UNKNOWN_ERROR : result;
}

#define BOTH(field, amd, nvidia, parameters) RELAY(amd) RELAY(nvidia)
#define OWN(result, name, parameters) RELAY(name)
#define RUNTIMES HF_GPU_FUNCTIONS(BOTH) HF_HIP_FUNCTIONS(OWN) HF_CUDA_FUNCTIONS(OWN)
#define COMPILERS HF_RTC_FUNCTIONS(BOTH) HF_NVRTC_FUNCTIONS(OWN) HF_COMGR_FUNCTIONS(OWN)

#define DEFINE_RELAY(name, kind)                                                                             \
    static vendor_function stand_in_for_##name;                                                              \
    static relay relay_of_##name = {#name, kind, stand_in_for_##name, NULL};                                 \
    static word stand_in_for_##name(PARAMETERS) {                                                            \
        return pass_on(&relay_of_##name, ARGUMENTS);                                                         \
    }
#define RELAY(name) DEFINE_RELAY(name, FAULT_RUNTIME)
RUNTIMES
#undef RELAY
#define RELAY(name) DEFINE_RELAY(name, FAULT_COMPILER)
COMPILERS
#undef RELAY
#define RELAY(name) &relay_of_##name,
static relay *const relays[] = {RUNTIMES COMPILERS};

WRAP(void *, dlsym, (void *library, const char *name)) {
    void *found = __real_dlsym(library, name);
    for (int i = 0; found && i < HF_COUNT(relays); i++)
        if (strcmp(relays[i]->name, name) == 0) {
            relays[i]->real = (vendor_function *)found;
            return (void *)relays[i]->stand_in;
        }
    return found;
}
