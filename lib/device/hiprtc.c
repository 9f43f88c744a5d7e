/* Compiles for AMD GPUs. hipRTC does its work in comgr, which we ask directly for the chips that it knows. */
#include "lib/device/code_object.h"
#include "lib/device/host.h"
#include "lib/device/library.h"
#include "lib/device/toolchain.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NO_HEADER_OPTION "--hiprtc-no-builtin-header"

static hf_rtc rtc;
static struct comgr_functions {
    HF_COMGR_FUNCTIONS(HF_OWN_FIELD)
} comgr;

#define RTC_SYMBOL(field, amd, nvidia, parameters) {#amd, offsetof(hf_rtc, field)},
#define COMGR_SYMBOL(result, name, parameters) {#name, offsetof(struct comgr_functions, name)},
static const hf_symbol rtc_symbols[] = {HF_RTC_FUNCTIONS(RTC_SYMBOL)};
static const hf_symbol comgr_symbols[] = {HF_COMGR_FUNCTIONS(COMGR_SYMBOL)};

static hf_library rtc_library = {
    &hf_rocm_toolkit, {"libhiprtc.so.7", "libhiprtc.so.6"}, rtc_symbols, HF_COUNT(rtc_symbols), NULL};
static hf_library comgr_library = {&hf_rocm_toolkit,
                                   {"libamd_comgr.so.3", "libamd_comgr.so.2"},
                                   comgr_symbols,
                                   HF_COUNT(comgr_symbols),
                                   NULL};

/* comgr owns the names. */
static const char *isa_names[256];
static size_t isa_count;

static hf_status open_libraries(void) {
    HF_TRY(hf_library_open(&rtc_library, NULL, &rtc));
    HF_TRY(hf_library_open(&comgr_library, &rtc_library, &comgr));
    int code = comgr.amd_comgr_get_isa_count(&isa_count);
    isa_count = MIN(isa_count, (size_t)HF_COUNT(isa_names));
    for (size_t i = 0; code == 0 && i < isa_count; i++)
        code = comgr.amd_comgr_get_isa_name(i, &isa_names[i]);
    return code ? hf_fail(HF_INTERNAL_ERROR, "error %d on listing its chips", code) : HF_OK;
}

static hf_status load(void) {
    static hf_setup setup = HF_SETUP_INITIALIZER;
    return hf_setup_ensure(&setup, open_libraries);
}

/* hiprtcVersion answers 9.0 in every release, but the file's name has ROCm's version. */
static void version(int *major, int *minor) {
    if (!hf_library_file_version(&rtc_library, major, minor))
        rtc.version(major, minor);
}

/* hipRTC crashes on an architecture that it does not know. */
static bool knows(const char *architecture) {
    for (size_t i = 0; i < isa_count; i++) {
        const char *chip = strstr(isa_names[i], "gfx");
        if (chip && strcmp(chip, architecture) == 0)
            return true;
    }
    return false;
}

/* comgr needs temporary files, and only the environment can tell it where. */
static hf_status compile_in_usable_folder(hf_options *options, const char *source, hf_binary *binary) {
    const char *folder = NULL;
    bool is_fallback = false;
    HF_TRY(hf_temporary_folder(&folder, &is_fallback));
    if (!is_fallback)
        return hf_rtc_compile(&rtc, options, source, binary);

    const char *setting = getenv("TMPDIR");
    char *saved = setting ? strdup(setting) : NULL;
    if (setting && !saved)
        return hf_out_of_memory();
    setenv("TMPDIR", folder, 1);
    hf_status status = hf_rtc_compile(&rtc, options, source, binary);
    if (saved)
        setenv("TMPDIR", saved, 1);
    else
        unsetenv("TMPDIR");
    free(saved);
    return status;
}

static void drop_option(hf_options *options, const char *option) {
    int kept = 0;
    for (int i = 0; i < options->count; i++)
        if (strcmp(options->words[i], option) != 0)
            options->words[kept++] = options->words[i];
    options->words[options->count = kept] = NULL;
}

/* ROCm 6.0 and 6.1 refuse the option that leaves out hipRTC's header, and a later release may drop it. The
 * kernels use nothing of that header, so without the option they only take longer. */
static hf_status compile_without_header_if_possible(hf_options *options, const char *source,
                                                    hf_binary *binary) {
    static bool is_refused;
    if (!is_refused) {
        hf_status status = compile_in_usable_folder(options, source, binary);
        is_refused = status != HF_OK && strstr(hf_error_message(), NO_HEADER_OPTION);
        if (!is_refused)
            return status;
    }
    drop_option(options, NO_HEADER_OPTION);
    return compile_in_usable_folder(options, source, binary);
}

static hf_status compile(const hf_target *target, hf_options *options, const char *source,
                         hf_binary *binary) {
    /* This guards TMPDIR and `is_refused`. It costs nothing, since hipRTC compiles one program at a time
     * anyway. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    hf_options_add(options, "--offload-arch=%s", target->architecture);
    pthread_mutex_lock(&mutex);
    /* LLVM gives the thread a signal stack of its own, in place of one that the application will want back.
     */
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);
    hf_status status = compile_without_header_if_possible(options, source, binary);
    sigaltstack(&signal_stack, NULL);
    pthread_mutex_unlock(&mutex);
    HF_TRY(status);

    hf_code_object object;
    HF_TRY(hf_code_object_read(binary->code, binary->size, &object));
    binary->registers = object.vgprs;
    binary->spill_bytes = object.private_bytes;
    return HF_OK;
}

const hf_toolchain hf_hiprtc_toolchain = {
    .name = "hipRTC",
    .options = "-std=c++17 -O3 -ffp-contract=off -fno-gpu-flush-denormals-to-zero "
               "-fhip-fp32-correctly-rounded-divide-sqrt -fno-strict-aliasing " NO_HEADER_OPTION " -w",
    .load = load,
    .version = version,
    .knows = knows,
    .compile = compile,
};
