#include "lib/device/host.h"

#include "lib/base/text.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

double hf_seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool hf_parse_version(const char *text, int *major, int *minor) {
    char *end = NULL;
    *major = (int)strtol(text, &end, 10);
    *minor = *end == '.' ? (int)strtol(end + 1, NULL, 10) : 0;
    return end != text;
}

/* Permissions do not tell: root passes them, on a file system that takes no files too. */
static bool takes_files(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/hipfuse-XXXXXX", folder);
    return *folder && mkdtemp(path) && rmdir(path) == 0;
}

hf_status hf_temporary_folder(const char **folder, bool *is_fallback) {
    /* LLVM reads these, in this order. */
    static const char *const variables[] = {"TMPDIR", "TMP", "TEMP", "TEMPDIR"};
    const char *named = NULL;
    for (int i = 0; i < HF_COUNT(variables) && !named; i++)
        named = getenv(variables[i]);
    const char *candidates[] = {named ? named : "/tmp", "/dev/shm", "/tmp"};
    for (int i = 0; i < HF_COUNT(candidates); i++) {
        *folder = candidates[i];
        *is_fallback = i > 0;
        if (takes_files(*folder))
            return HF_OK;
    }
    return hf_fail(HF_INTERNAL_ERROR, "neither TMPDIR (%s), /dev/shm nor /tmp takes temporary files: %s",
                   hf_quote(candidates[0]).chars, strerror(errno));
}

hf_status hf_memory_file(const void *contents, size_t size, int *descriptor) {
    int file = memfd_create("hipfuse", MFD_CLOEXEC);
    size_t done = 0;
    while (file >= 0 && done < size) {
        ssize_t written = pwrite(file, (const char *)contents + done, size - done, (off_t)done);
        if (written < 0 && errno != EINTR)
            break;
        done += written > 0 ? (size_t)written : 0;
    }
    if (file >= 0 && done == size) {
        *descriptor = file;
        return HF_OK;
    }
    hf_error_set("cannot make a file in memory: %s", strerror(errno));
    if (file >= 0)
        close(file);
    return HF_INTERNAL_ERROR;
}

/* Our environment, with `setting` in place of TMPDIR unless it is NULL. The caller frees the array. */
static char **environment_with(char *setting) {
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **environment = (char **)calloc(count + 2, sizeof *environment);
    if (!environment)
        return NULL;
    for (size_t i = 0; i < count && environ[i]; i++)
        if (!setting || strncmp(environ[i], "TMPDIR=", strlen("TMPDIR=")) != 0)
            environment[kept++] = environ[i];
    environment[kept] = setting;
    return environment;
}

/* Returns an errno. The child gets default signals: a compiler that ignores SIGCHLD cannot wait for its
 * linker. */
static int spawn(const hf_process *process, int input, int output, pid_t *child) {
    char setting[PATH_MAX + sizeof "TMPDIR="];
    if (process->temporary_folder)
        snprintf(setting, sizeof setting, "TMPDIR=%s", process->temporary_folder);
    char **environment = environment_with(process->temporary_folder ? setting : NULL);

    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = environment ? 0 : ENOMEM;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !error; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, stream == STDIN_FILENO ? input : output, stream);
    if (!error)
        error = posix_spawnp(child, process->arguments[0], &actions, &attributes,
                             (char *const *)process->arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    free((void *)environment);
    return error;
}

const char *hf_process_words(const hf_process *process) {
    return *process->output ? process->output : "it printed nothing";
}

static hf_status run_with_files(hf_process *process, int input, int output) {
    const char *name = process->arguments[0];
    pid_t child = 0;
    int error = spawn(process, input, output, &child), outcome = 0;
    process->is_absent = error == ENOENT;
    if (error)
        return hf_fail(error == ENOMEM ? HF_OUT_OF_MEMORY : HF_INTERNAL_ERROR, "cannot start %s: %s", name,
                       strerror(error));
    while (waitpid(child, &outcome, 0) < 0 && errno == EINTR)
        continue;
    ssize_t length = pread(output, process->output, sizeof process->output - 1, 0);
    process->output[length > 0 ? length : 0] = '\0';
    if (WIFSIGNALED(outcome))
        return hf_fail(HF_INTERNAL_ERROR, "%s got signal %d: %s", name, WTERMSIG(outcome),
                       hf_process_words(process));
    if (WEXITSTATUS(outcome) != 0 && length > 0)
        return hf_fail(HF_INTERNAL_ERROR, "%s", process->output);
    if (WEXITSTATUS(outcome) != 0)
        return hf_fail(HF_INTERNAL_ERROR, "%s exited with %d: %s", name, WEXITSTATUS(outcome),
                       hf_process_words(process));
    return HF_OK;
}

/* The streams are files, not pipes, so that nothing can block or raise SIGPIPE. */
hf_status hf_process_run(hf_process *process) {
    int input = -1, output = -1;
    HF_TRY(hf_memory_file(process->input, strlen(process->input), &input));
    hf_status status = hf_memory_file("", 0, &output);
    if (status == HF_OK) {
        status = run_with_files(process, input, output);
        close(output);
    }
    close(input);
    return status;
}
