/* What this room asks of the operating system: time, temporary files and child processes. */
#ifndef HF_DEVICE_HOST_H
#define HF_DEVICE_HOST_H

#include "lib/base/status.h"

#include <stdbool.h>
#include <stddef.h>

/* On a monotonic clock. */
double hf_seconds_now(void);

/* Reads the start of "14.0.6". */
bool hf_parse_version(const char *text, int *major, int *minor);

/* The folder that the environment names, or a fallback if that one cannot be written. */
hf_status hf_temporary_folder(const char **folder, bool *is_fallback);

/* A file in memory with these contents, to be read from its start. The caller closes it. */
hf_status hf_memory_file(const void *contents, size_t size, int *descriptor);

typedef struct hf_process {
    const char *const *arguments; /* the first is looked up on PATH, and the last is NULL */
    const char *input;
    const char *temporary_folder; /* its TMPDIR; NULL leaves ours */
    char output[1600];            /* the start of what it printed, on either stream */
    bool is_absent;               /* PATH has no such program */
} hf_process;

/* Runs a program to its end, and fails if it cannot start or is seen to fail. Where the application ignores
 * SIGCHLD or reaps all children, a failure is not seen: the caller must also check what the program made. */
hf_status hf_process_run(hf_process *process);
/* For a message: its output, or that there is none. */
const char *hf_process_words(const hf_process *process);

#endif
