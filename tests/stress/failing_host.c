/* What `cpu` asks of the system: Clang and the linker are its compiler, and the loader is its runtime. */
#include "tests/stress/faults.h"

#include <errno.h>
#include <spawn.h>
#include <stddef.h>
#include <string.h>

WRAP(int, posix_spawnp,
     (pid_t * child, const char *program, const posix_spawn_file_actions_t *actions,
      const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment)) {
    static const struct {
        char *script;
        const char *cause;
    } mishaps[] = {{"exit 1", "exited with 1"}, {"exit 0", "printed nothing"}, {"kill -KILL $$", "signal 9"}};
    if (fault_strikes(FAULT_COMPILER, "posix_spawnp", "temporarily unavailable"))
        return EAGAIN;
    for (size_t i = 0; i < sizeof mishaps / sizeof *mishaps; i++)
        if (fault_strikes(FAULT_COMPILER, mishaps[i].script, mishaps[i].cause))
            return __real_posix_spawnp(child, "sh", actions, attributes,
                                       (char *[]){"sh", "-c", mishaps[i].script, NULL}, environment);
    return __real_posix_spawnp(child, program, actions, attributes, arguments, environment);
}

WRAP(char *, mkdtemp, (char *pattern)) {
    if (!fault_strikes(FAULT_COMPILER, "mkdtemp", "No space left"))
        return __real_mkdtemp(pattern);
    errno = ENOSPC;
    return NULL;
}

WRAP(int, memfd_create, (const char *name, unsigned flags)) {
    if (!fault_strikes(FAULT_RUNTIME, "memfd_create", "Too many open files"))
        return __real_memfd_create(name, flags);
    errno = EMFILE;
    return -1;
}

/* Kernels alone: were a double refused, the search would go on to the vendor's own library. */
WRAP(void *, dlopen, (const char *path, int flags)) {
    bool is_kernel = strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) == 0;
    return __real_dlopen(
        is_kernel && fault_strikes(FAULT_RUNTIME, "dlopen", "/dev/null") ? "/dev/null" : path, flags);
}
