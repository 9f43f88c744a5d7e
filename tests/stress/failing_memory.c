#include "tests/stress/faults.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>

enum { DEVICE_ALIGNMENT = 256 };

static bool is_refused(const char *name, const char *cause) {
    if (!fault_strikes(FAULT_ALLOCATION, name, cause))
        return false;
    errno = ENOMEM;
    return true;
}

WRAP(void *, malloc, (size_t size)) {
    return is_refused("malloc", "memory") ? NULL : __real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size)) {
    return is_refused("calloc", "memory") ? NULL : __real_calloc(count, size);
}

WRAP(void *, realloc, (void *old, size_t size)) {
    return is_refused("realloc", "memory") ? NULL : __real_realloc(old, size);
}

WRAP(int, posix_memalign, (void **memory, size_t alignment, size_t size)) {
    return is_refused("posix_memalign", alignment == DEVICE_ALIGNMENT ? "cannot allocate" : "memory")
               ? ENOMEM
               : __real_posix_memalign(memory, alignment, size);
}

/* The library must do without threads, and its calls then come in the same order in each run. */
WRAP(int, pthread_create, (pthread_t * thread, const pthread_attr_t *how, void *(*run)(void *), void *with)) {
    (void)thread, (void)how, (void)run, (void)with;
    return EAGAIN;
}

static void *allocate_for_jansson(size_t size) {
    return is_refused("Jansson's malloc", "memory") ? NULL : __real_malloc(size);
}

static sqlite3_mem_methods sqlite_own;

static void *allocate_for_sqlite(int size) {
    return fault_strikes(FAULT_SQLITE_ALLOCATION, "SQLite's malloc", NULL) ? NULL : sqlite_own.xMalloc(size);
}

static void *grow_for_sqlite(void *old, int size) {
    return fault_strikes(FAULT_SQLITE_ALLOCATION, "SQLite's realloc", NULL) ? NULL
                                                                            : sqlite_own.xRealloc(old, size);
}

void watch_foreign_allocations(void) {
    json_set_alloc_funcs(allocate_for_jansson, free);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own);
    sqlite3_mem_methods watched = sqlite_own;
    watched.xMalloc = allocate_for_sqlite;
    watched.xRealloc = grow_for_sqlite;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &watched);
}
