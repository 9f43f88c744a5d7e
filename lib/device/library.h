/* Finds a vendor's shared library and binds its functions. A library stays loaded until the process ends. */
#ifndef HF_DEVICE_LIBRARY_H
#define HF_DEVICE_LIBRARY_H

#include "lib/base/status.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct hf_toolkit {
    const char *variable;      /* names a root that is searched before the loader's path */
    const char *standard_root; /* searched after it */
    const char *user_root;     /* searched last, under XDG_DATA_HOME; may be NULL */
} hf_toolkit;

extern const hf_toolkit hf_rocm_toolkit, hf_cuda_toolkit;

typedef struct hf_symbol {
    const char *name;
    size_t offset; /* of its pointer in a struct of functions */
} hf_symbol;

typedef struct hf_library {
    const hf_toolkit *toolkit;
    const char *sonames[8]; /* best first, and ending with NULL */
    const hf_symbol *symbols;
    int symbol_count;
    void *handle;
} hf_library;

/* Takes the copy that the process has loaded, else one in the folder of `neighbour` (which may be NULL), else
 * searches the toolkit's places. Fills the struct at `functions`. */
hf_status hf_library_open(hf_library *library, const hf_library *neighbour, void *functions);
bool hf_library_is_loaded(const hf_library *library);
/* The file behind a handle from dlopen; NULL if the handle is. */
const char *hf_library_path(void *handle);
/* Reads 6 and 3 from a file that is named as in "libhiprtc.so.6.3.42134". */
bool hf_library_file_version(const hf_library *library, int *major, int *minor);

/* Set-up that runs until it succeeds once, so that each failure has its message and none is final. */
typedef struct hf_setup {
    pthread_mutex_t mutex;
    atomic_bool is_done;
} hf_setup;

#define HF_SETUP_INITIALIZER {.mutex = PTHREAD_MUTEX_INITIALIZER}

hf_status hf_setup_ensure(hf_setup *setup, hf_status (*run)(void));

#endif
