/* What a user does with a library from start to end, written so that sweep.c can fail any part of it,
 * and crowd.c can run it on many threads at once. */
#ifndef HF_TESTS_STRESS_JOB_H
#define HF_TESTS_STRESS_JOB_H

#include "tests/stress/devices.h"
#include "tests/stress/faults.h"

#include <stddef.h>

typedef struct sweep {
    const char *name;
    void (*job)(void);
    const char *device;
    fault_kind kind;
    bool is_sampled;
} sweep;

typedef struct crowd {
    const char *name;
    void (*job)(void);
    const char *device;
    void (*prepare)(void); /* makes what the threads share; may be NULL */
    bool is_sampled;
} crowd;

/* Each API's file defines these. Both lists end with an empty entry. */
extern const sweep sweeps[];
extern const crowd crowds[];
/* Destroys all that this thread has made, however far it came. */
void clean_up_job(void);
bool blames_the_caller(int status);

/* A call that gives 0 for success. After a passing fault it is made again; after a lasting one the job is
 * abandoned. */
#define STEP(call)                                                                                           \
    do                                                                                                       \
        start_step();                                                                                        \
    while (must_repeat((int)(call), #call))
void start_step(void);
bool must_repeat(int status, const char *call);

/* Ends the run as a failure unless the condition holds. */
#define EXPECT(condition) ((condition) ? (void)0 : give_up("%s does not hold", #condition))
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Neither a fault nor another thread may change what a successful call gives. */
void expect_same_each_time(const void *bytes, size_t size);
/* Later plans find the earlier ones' entries in the file, as a new process would. */
void forget_cache_in_memory(void);

#endif
