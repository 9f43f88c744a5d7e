/* Counts the places at which a job could fail, and fails a chosen one. The linker's --wrap routes the
 * library's calls through the files that ask here. Only one thread may run a job. */
#ifndef HF_TESTS_STRESS_FAULTS_H
#define HF_TESTS_STRESS_FAULTS_H

#include <limits.h>
#include <stdbool.h>

typedef enum fault_kind {
    FAULT_ALLOCATION, /* the library's and Jansson's */
    FAULT_SQLITE_ALLOCATION,
    FAULT_SQLITE_CALL,
    FAULT_COMPILER,
    FAULT_RUNTIME,
} fault_kind;

enum { FAULT_KIND_COUNT = FAULT_RUNTIME + 1 };

/* The chosen place of a run that only notes the places. */
#define SURVEY LONG_MAX

typedef struct place_counts {
    long of[FAULT_KIND_COUNT];
} place_counts;

typedef struct fault_state {
    bool is_armed;
    fault_kind kind;
    place_counts passed;
    long chosen;        /* a place, from 0 */
    bool persists;      /* all places after the chosen one fail too */
    const char *struck; /* the first that has failed, or NULL */
    const char *first_cause, *last_cause;
} fault_state;

extern fault_state faults;

/* Whether the call of this name is to fail. A message about that must have the words of `cause`. */
bool fault_strikes(fault_kind kind, const char *name, const char *cause);

/* Must come before the first use of Jansson or SQLite. */
void watch_foreign_allocations(void);
/* From here on, forked processes share the kernels that they compile. */
void share_compiled_kernels(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of declarations. */
#define WRAP(result, name, parameters)                                                                       \
    result __real_##name parameters;                                                                         \
    result __wrap_##name parameters;                                                                         \
    result __wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
