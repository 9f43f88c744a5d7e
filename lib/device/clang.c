/* Compiles for the host and the simulator: Clang and the linker make a shared object in a private folder.
 * Asked to link too, Clang would start itself again, which is a quarter of a small kernel's time. */
#include "lib/device/elf_file.h"
#include "lib/device/host.h"
#include "lib/device/library.h"
#include "lib/device/toolchain.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDEST_VERSION = 14, NEWEST_VERSION_TRIED = 26 };

#ifdef __x86_64__
#define HOST_IS_X86 true
#else
#define HOST_IS_X86 false
#endif

static struct {
    char program[16];
    int major, minor;
    const char *libm; /* the path of the one that this process has loaded, or NULL */
} clang;

/* NOT_SUPPORTED means that there is no such Clang, and not that it has failed. */
static hf_status try_program(void) {
    hf_process process = {.arguments = (const char *[]){clang.program, "-dumpversion", NULL}, .input = ""};
    hf_status status = hf_process_run(&process);
    if (status != HF_OK)
        return process.is_absent ? HF_NOT_SUPPORTED : status;
    if (!hf_parse_version(process.output, &clang.major, &clang.minor))
        return hf_fail(HF_INTERNAL_ERROR, "%s gave no version: %s", clang.program,
                       hf_process_words(&process));
    return clang.major >= OLDEST_VERSION ? HF_OK : HF_NOT_SUPPORTED;
}

static hf_status find_program(void) {
    char obstacle[512] = "";
    snprintf(clang.program, sizeof clang.program, "clang");
    for (int version = NEWEST_VERSION_TRIED; version >= OLDEST_VERSION - 1; version--) {
        hf_status status = try_program();
        if (status == HF_OK || status == HF_OUT_OF_MEMORY)
            return status;
        if (status != HF_NOT_SUPPORTED && !*obstacle)
            snprintf(obstacle, sizeof obstacle, "; %s", hf_error_message());
        snprintf(clang.program, sizeof clang.program, "clang-%d", version);
    }
    return hf_fail(HF_NOT_SUPPORTED, "PATH has no clang or clang-N of version %d or later that runs%s",
                   OLDEST_VERSION, obstacle);
}

static hf_status find_tools(void) {
    clang.libm = hf_library_path(dlopen(LIBM_SO, RTLD_LAZY));
    return find_program();
}

static hf_status load(void) {
    static hf_setup setup = HF_SETUP_INITIALIZER;
    return hf_setup_ensure(&setup, find_tools);
}

static void version(int *major, int *minor) {
    *major = clang.major;
    *minor = clang.minor;
}

static bool is_x86(const hf_target *target) {
    return target->is_simulated ? HOST_IS_X86 : strcmp(target->architecture, "aarch64") != 0;
}

static hf_status make_object(const hf_target *target, hf_options *options, const char *source,
                             const char *folder, const char *object) {
    const char *x86_level = target->is_simulated ? "x86-64" : target->architecture;
    hf_options_add(options, "-c -x c++ - -march=%s", is_x86(target) ? x86_level : "armv8-a");
    if (is_x86(target) != HOST_IS_X86)
        hf_options_add(options, "--target=%s-linux-gnu", is_x86(target) ? "x86_64" : "aarch64");
    const char *arguments[HF_COUNT(options->words) + 3] = {clang.program, "-o", object};
    memcpy((void *)(arguments + 3), (const void *)options->words, sizeof options->words);
    hf_process process = {.arguments = arguments, .input = source, .temporary_folder = folder};
    HF_TRY(hf_process_run(&process));
    return access(object, F_OK) == 0
               ? HF_OK
               : hf_fail(HF_INTERNAL_ERROR, "it made no object: %s", hf_process_words(&process));
}

/* A file that cannot be read gives no bytes. */
static hf_status read_binary(const char *path, hf_binary *binary) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOMEM ? hf_out_of_memory() : HF_OK;
    struct stat facts;
    size_t size = fstat(fileno(file), &facts) == 0 ? (size_t)facts.st_size : 0;
    binary->code = malloc(size + 1);
    if (binary->code)
        binary->size = fread(binary->code, 1, size, file);
    fclose(file);
    return binary->code ? HF_OK : hf_out_of_memory();
}

/* Without separate code pages, a kernel is a third the size and takes fewer of the process's mappings.
 * Another machine's libm is not at hand; there, the kernel binds to the one that the process has. */
static hf_status link_object(const hf_target *target, const char *object, const char *output,
                             hf_binary *binary) {
    bool is_native = is_x86(target) == HOST_IS_X86;
    const char *linker = is_native ? "ld" : "ld.lld", *libm = is_native ? clang.libm : NULL;
    const char *arguments[] = {linker,
                               "-shared",
                               "-Bsymbolic",
                               "-znoseparate-code",
                               "--build-id=none",
                               "--eh-frame-hdr",
                               "-o",
                               output,
                               object,
                               libm,
                               NULL};
    hf_process process = {.arguments = arguments, .input = ""};
    HF_TRY(hf_process_run(&process));
    HF_TRY(read_binary(output, binary));
    return hf_elf_machine(binary->code, binary->size) != EM_NONE
               ? HF_OK
               : hf_fail(HF_INTERNAL_ERROR, "%s made no binary: %s", linker, hf_process_words(&process));
}

static hf_status compile(const hf_target *target, hf_options *options, const char *source,
                         hf_binary *binary) {
    const char *parent = NULL;
    bool is_fallback = false;
    HF_TRY(hf_temporary_folder(&parent, &is_fallback));
    char folder[PATH_MAX], object[PATH_MAX + sizeof "/kernel.o"], output[PATH_MAX + sizeof "/kernel.so"];
    snprintf(folder, sizeof folder, "%s/hipfuse-XXXXXX", parent);
    if (!mkdtemp(folder))
        return hf_fail(HF_INTERNAL_ERROR, "cannot make a temporary folder: %s", strerror(errno));
    snprintf(object, sizeof object, "%s/kernel.o", folder);
    snprintf(output, sizeof output, "%s/kernel.so", folder);

    hf_status status = make_object(target, options, source, folder, object);
    if (status == HF_OK)
        status = link_object(target, object, output, binary);
    unlink(object);
    unlink(output);
    rmdir(folder);
    return status;
}

#define COMMON_OPTIONS                                                                                       \
    "-std=c++17 -ffp-contract=off -fno-math-errno -fno-exceptions -fno-rtti -fno-strict-aliasing "           \
    "-fno-threadsafe-statics -fno-stack-protector -fno-crash-diagnostics -w -nostdinc -fPIC"

const hf_toolchain hf_clang_toolchain = {
    .name = "Clang",
    .options = "-O3 " COMMON_OPTIONS,
    /* A simulated kernel is small, and takes longer to optimize than to run. A large frame must not step
     * over the guard page of a fiber's stack. */
    .simulator_options = "-O0 -fstack-clash-protection " COMMON_OPTIONS,
    .load = load,
    .version = version,
    .compile = compile,
};
