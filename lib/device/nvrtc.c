/* Compiles for NVIDIA GPUs, to a cubin, so that loading never waits for the driver's own compiler. */
#include "lib/device/elf_file.h"
#include "lib/device/library.h"
#include "lib/device/toolchain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct nvrtc_functions {
    hf_rtc rtc;
    HF_NVRTC_FUNCTIONS(HF_OWN_FIELD)
} nvrtc;

#define RTC_SYMBOL(field, amd, nvidia, parameters) {#nvidia, offsetof(struct nvrtc_functions, rtc.field)},
#define OWN_SYMBOL(result, name, parameters) {#name, offsetof(struct nvrtc_functions, name)},
static const hf_symbol symbols[] = {HF_RTC_FUNCTIONS(RTC_SYMBOL) HF_NVRTC_FUNCTIONS(OWN_SYMBOL)};

static hf_library library = {
    &hf_cuda_toolkit, {"libnvrtc.so.13", "libnvrtc.so.12"}, symbols, HF_COUNT(symbols), NULL};

static struct {
    int major, minor;
    int capabilities[128], capability_count;
} release;

static void version(int *major, int *minor) {
    *major = release.major;
    *minor = release.minor;
}

static hf_status describe_release(void) {
    int code = nvrtc.rtc.version(&release.major, &release.minor);
    if (code == 0)
        code = nvrtc.nvrtcGetNumSupportedArchs(&release.capability_count);
    if (code == 0 && release.capability_count > HF_COUNT(release.capabilities))
        return hf_fail(HF_NOT_SUPPORTED, "it lists over %d chips", HF_COUNT(release.capabilities));
    if (code == 0)
        code = nvrtc.nvrtcGetSupportedArchs(release.capabilities);
    return code ? hf_fail(HF_INTERNAL_ERROR, "error %d on asking for its version and chips", code) : HF_OK;
}

static hf_status open_libraries(void) {
    HF_TRY(hf_library_open(&library, NULL, &nvrtc));
    HF_TRY(describe_release());
    /* NVRTC opens its builtins by soname, which fails off the loader's path unless they are loaded already.
     * If we do not find them it still may, and else its log says so. */
    char soname[64];
    snprintf(soname, sizeof soname, "libnvrtc-builtins.so.%d.%d", release.major, release.minor);
    (void)hf_library_open(&(hf_library){.toolkit = &hf_cuda_toolkit, .sonames = {soname}}, &library, NULL);
    return HF_OK;
}

static hf_status load(void) {
    static hf_setup setup = HF_SETUP_INITIALIZER;
    return hf_setup_ensure(&setup, open_libraries);
}

static bool knows(const char *architecture) {
    long wanted = strtol(architecture + strlen("sm_"), NULL, 10);
    for (int i = 0; i < release.capability_count; i++)
        if (release.capabilities[i] == wanted)
            return true;
    return false;
}

/* The section .nv.info is a list of attributes. Those that we want hold a function's symbol and a number. */
static void read_resources(hf_binary *binary) {
    enum { HAS_PAYLOAD = 4, FRAME_SIZE = 0x11, STACK_SIZE = 0x12, REGISTER_COUNT = 0x2f };
    struct {
        uint8_t format, attribute;
        uint16_t size;
    } head;
    hf_bytes info = hf_elf_section(binary->code, binary->size, ".nv.info");
    while (hf_bytes_take(&info, sizeof head, &head)) {
        int32_t payload[2] = {0};
        if (head.format == HAS_PAYLOAD &&
            !hf_bytes_take(&info, head.size, head.size == sizeof payload ? payload : NULL))
            break;
        if (head.attribute == REGISTER_COUNT && payload[1] > binary->registers)
            binary->registers = payload[1];
        if ((head.attribute == FRAME_SIZE || head.attribute == STACK_SIZE) &&
            payload[1] > binary->spill_bytes)
            binary->spill_bytes = payload[1];
    }
}

static hf_status compile(const hf_target *target, hf_options *options, const char *source,
                         hf_binary *binary) {
    hf_options_add(options, "--gpu-architecture=%s", target->architecture);
    /* Leaves out the declarations of textures and the device runtime, which take 5 ms to parse. */
    if (release.major > 12 || release.minor >= 4)
        hf_options_add(options, "--minimal");
    /* Since 12.9, NVRTC starts the driver to keep a second copy of each kernel in the driver's own cache. */
    if (release.major > 12 || release.minor >= 9)
        hf_options_add(options, "--no-cache");
    HF_TRY(hf_rtc_compile(&nvrtc.rtc, options, source, binary));
    read_resources(binary);
    return HF_OK;
}

const hf_toolchain hf_nvrtc_toolchain = {
    .name = "NVRTC",
    .options = "--std=c++17 --fmad=false --device-as-default-execution-space --disable-warnings",
    .load = load,
    .version = version,
    .knows = knows,
    .compile = compile,
};
