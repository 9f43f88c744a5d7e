/* Runs a job on many threads at once, over one cache: while that is empty, from its file, and from memory.
 * Every call must succeed and every result be right. ThreadSanitizer finds the races.
 *
 *   HIPFUSE_TEST_SAMPLE=1    some of the crowds, with a cache that one thread has filled
 *   CK_RUN_CASE=NAME         one crowd */
#include "lib/base/key.h"
#include "tests/device/kernels.h"
#include "tests/stress/job.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 16, ROUNDS = 3, JOBS_PER_ROUND = 4 };

typedef struct member {
    pthread_t thread;
    void (*job)(void);
    pthread_barrier_t *start;
    hf_key outputs; /* of all its jobs */
} member;

static _Thread_local hf_key outputs;

void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

void start_step(void) {
    hf_error_clear();
}

bool must_repeat(int status, const char *call) {
    if (status != 0)
        give_up("%s gave %d (%s)", call, status, hf_error_message());
    return false;
}

void expect_same_each_time(const void *bytes, size_t size) {
    outputs = hf_key_with(outputs, hf_key_to_hex(hf_key_of(bytes, size)).chars);
}

/* The environment must not change under other threads, so this happens between the rounds instead. */
void forget_cache_in_memory(void) {}

static void *take_part(void *context) {
    member *m = context;
    pthread_barrier_wait(m->start);
    for (int i = 0; i < JOBS_PER_ROUND; i++) {
        m->job();
        clean_up_job();
    }
    m->outputs = outputs;
    return NULL;
}

static void run_round(const crowd *c, int count) {
    member members[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, (unsigned)count);
    if (c->prepare)
        c->prepare();
    for (int i = 0; i < count; i++) {
        members[i] = (member){.job = c->job, .start = &start};
        ck_assert_int_eq(pthread_create(&members[i].thread, NULL, take_part, &members[i]), 0);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(members[i].thread, NULL);
        ck_assert(hf_key_equal(members[i].outputs, members[0].outputs));
    }
    pthread_barrier_destroy(&start);
    clean_up_job();
    ck_assert_int_eq(count_gpu_objects(), 0);
}

START_TEST(threads_do_not_disturb_each_other) {
    const crowd *c = &crowds[_i];
    bool is_sample = getenv("HIPFUSE_TEST_SAMPLE");
    char cache[PATH_MAX];
    snprintf(cache, sizeof cache, "%s/%s.db", scratch_folder(), is_sample ? "kernels" : c->name);
    setenv("HIPFUSE_CACHE", cache, 1);
    choose_device(c->device);
    run_round(c, is_sample ? 1 : THREADS);
    /* Other settings make another cache over the same file, which must hold all that is needed. */
    setenv("HIPFUSE_CACHE_LIMIT", "100M", 1);
    setenv("HIPFUSE_NO_COMPILE", "1", 1);
    for (int round = 1; round < ROUNDS; round++)
        run_round(c, THREADS);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("threads");
    for (int i = 0; crowds[i].name; i++) {
        if (!is_wanted(crowds[i].name, crowds[i].device, crowds[i].is_sampled))
            continue;
        TCase *tests = add_case(suite, crowds[i].name);
        tcase_set_timeout(tests, 900);
        tcase_add_loop_test(tests, threads_do_not_disturb_each_other, i, i + 1);
    }
    return suite;
}
