#include "lib/device/library.h"

#include "lib/base/text.h"
#include "lib/device/host.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const hf_toolkit hf_rocm_toolkit = {"ROCM_PATH", "/opt/rocm", "hipfuse/rocm"};
const hf_toolkit hf_cuda_toolkit = {"CUDA_PATH", "/usr/local/cuda", NULL};

typedef struct search {
    hf_library *library;
    char refusal[512]; /* why the first file that was found would not load */
} search;

/* An empty `folder` stands for the loader's path; any other ends with a slash. */
static bool try_folder(search *s, const char *folder) {
    for (const char *const *soname = s->library->sonames; *soname; soname++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s", folder, *soname) >= (int)sizeof path)
            continue;
        s->library->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (s->library->handle)
            return true;
        const char *error = dlerror();
        bool is_absent = strncmp(error, path, strlen(path)) == 0 && strstr(error, "cannot open");
        if (!is_absent && !s->refusal[0])
            snprintf(s->refusal, sizeof s->refusal, "%s", error);
    }
    return false;
}

static bool try_root(search *s, const char *root) {
    static const char *const folders[] = {"lib", "lib64"};
    for (int i = 0; root && *root && i < HF_COUNT(folders); i++) {
        char folder[PATH_MAX];
        if (snprintf(folder, sizeof folder, "%s/%s/", root, folders[i]) < (int)sizeof folder &&
            try_folder(s, folder))
            return true;
    }
    return false;
}

static bool try_user_root(search *s, const char *name) {
    const char *data = secure_getenv("XDG_DATA_HOME"), *home = secure_getenv("HOME");
    char root[PATH_MAX] = "";
    if (name && data && data[0] == '/')
        snprintf(root, sizeof root, "%s/%s", data, name);
    else if (name && home && *home)
        snprintf(root, sizeof root, "%s/.local/share/%s", home, name);
    return try_root(s, root);
}

static bool try_beside(search *s, const hf_library *neighbour) {
    char folder[PATH_MAX + 1];
    if (!neighbour || dlinfo(neighbour->handle, RTLD_DI_ORIGIN, folder) != 0)
        return false;
    memcpy(folder + strlen(folder), "/", 2);
    return try_folder(s, folder);
}

static void *loaded_copy(const hf_library *library) {
    void *handle = NULL;
    for (const char *const *soname = library->sonames; *soname && !handle; soname++)
        handle = dlopen(*soname, RTLD_LAZY | RTLD_NOLOAD);
    return handle;
}

bool hf_library_is_loaded(const hf_library *library) {
    void *handle = loaded_copy(library);
    if (handle)
        dlclose(handle);
    return handle != NULL;
}

static hf_status report_absence(const search *s) {
    const hf_library *library = s->library;
    if (s->refusal[0])
        return hf_fail(HF_NOT_SUPPORTED, "a library will not load: %s", s->refusal);
    char names[256] = "";
    for (const char *const *soname = library->sonames; *soname; soname++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? " or " : "", *soname);
    const hf_toolkit *toolkit = library->toolkit;
    const char *root = secure_getenv(toolkit->variable);
    return hf_fail(HF_NOT_SUPPORTED, "found no %s in %s (%s), on the loader's path or in %s%s%s", names,
                   toolkit->variable, root ? hf_quote(root).chars : "not set", toolkit->standard_root,
                   toolkit->user_root ? " or $XDG_DATA_HOME/" : "",
                   toolkit->user_root ? toolkit->user_root : "");
}

static hf_status bind_symbols(const hf_library *library, void *functions) {
    const hf_symbol *symbols = library->symbols;
    for (int i = 0; i < library->symbol_count; i++) {
        void *address = dlsym(library->handle, symbols[i].name);
        if (!address)
            return hf_fail(HF_NOT_SUPPORTED, "a library lacks the function %s: %s", symbols[i].name,
                           dlerror());
        memcpy((char *)functions + symbols[i].offset, &address, sizeof address);
    }
    return HF_OK;
}

hf_status hf_library_open(hf_library *library, const hf_library *neighbour, void *functions) {
    const hf_toolkit *toolkit = library->toolkit;
    search s = {.library = library};
    library->handle = loaded_copy(library);
    bool is_found = library->handle || try_beside(&s, neighbour) ||
                    try_root(&s, secure_getenv(toolkit->variable)) || try_folder(&s, "") ||
                    try_root(&s, toolkit->standard_root) || try_user_root(&s, toolkit->user_root);
    if (!is_found)
        return report_absence(&s);
    return bind_symbols(library, functions);
}

const char *hf_library_path(void *handle) {
    struct link_map *map = NULL;
    return handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0 ? map->l_name : NULL;
}

bool hf_library_file_version(const hf_library *library, int *major, int *minor) {
    const char *loaded = hf_library_path(library->handle);
    char path[PATH_MAX];
    if (!loaded || !realpath(loaded, path))
        return false;
    const char *suffix = strstr(basename(path), ".so.");
    return suffix && hf_parse_version(suffix + strlen(".so."), major, minor);
}

hf_status hf_setup_ensure(hf_setup *setup, hf_status (*run)(void)) {
    if (setup->is_done)
        return HF_OK;
    pthread_mutex_lock(&setup->mutex);
    hf_status status = setup->is_done ? HF_OK : run();
    setup->is_done = status == HF_OK;
    pthread_mutex_unlock(&setup->mutex);
    return status;
}
