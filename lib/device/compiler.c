/* Chooses a target's compiler, and gives its results and failures one form. */
#include "lib/device/compiler.h"

#include "lib/device/host.h"
#include "lib/device/toolchain.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void hf_options_add(hf_options *options, const char *format, ...) {
    char *text = options->storage + options->used, *rest = NULL;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof options->storage - options->used - 1, format, arguments);
    va_end(arguments);
    options->used += strlen(text) + 1;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        options->words[options->count++] = word;
}

static const hf_toolchain *toolchain_of(const hf_target *target) {
    if (target->is_simulated || target->chip.vendor == HF_VENDOR_CPU)
        return &hf_clang_toolchain;
    return target->chip.vendor == HF_VENDOR_AMD ? &hf_hiprtc_toolchain : &hf_nvrtc_toolchain;
}

const char *hf_compiler_options(const hf_target *target) {
    const hf_toolchain *toolchain = toolchain_of(target);
    return target->is_simulated ? toolchain->simulator_options : toolchain->options;
}

hf_status hf_compiler_probe(const hf_target *target, char *identity, size_t identity_size) {
    const hf_toolchain *toolchain = toolchain_of(target);
    hf_status status = toolchain->load();
    if (status != HF_OK)
        return hf_fail(status, "compiling for %s needs %s: %s", target->name, toolchain->name,
                       hf_error_message());
    int major = 0, minor = 0;
    toolchain->version(&major, &minor);
    snprintf(identity, identity_size, "%s %d.%d", toolchain->name, major, minor);
    if (toolchain->knows && !toolchain->knows(target->architecture))
        return hf_fail(HF_NOT_SUPPORTED, "%s %d.%d does not know the chip %s", toolchain->name, major, minor,
                       target->architecture);
    return HF_OK;
}

hf_status hf_compile(const hf_target *target, const char *source, hf_binary *binary) {
    *binary = (hf_binary){0};
    HF_TRY(hf_compiler_probe(target, binary->compiler, sizeof binary->compiler));
    hf_options options = {0};
    hf_options_add(&options, "%s", hf_compiler_options(target));
    double start = hf_seconds_now();
    hf_status status = toolchain_of(target)->compile(target, &options, source, binary);
    binary->compile_seconds = hf_seconds_now() - start;
    if (status == HF_OK)
        return HF_OK;
    free(binary->code);
    binary->code = NULL;
    binary->size = 0;
    return hf_fail(status, "%s cannot compile a kernel for %s: %s", binary->compiler, target->name,
                   hf_error_message());
}
