/* Runs a job once for each place at which it can fail, each time in a new process with an empty cache. Each
 * place fails once alone, and once with all that follow it. A run must give the right results or a status
 * with a message, leave nothing behind, and then do the whole job again. AddressSanitizer finds the leaks.
 *
 *   HIPFUSE_TEST_SAMPLE=1    a few places of some sweeps
 *   HIPFUSE_TEST_CALLERS=N   of the allocations that have the same N innermost callers, only the first;
 *                            likewise of the calls into a runtime that have the same whole stack
 *   CK_RUN_CASE=NAME         one sweep */
#include "lib/base/key.h"
#include "tests/device/kernels.h"
#include "tests/stress/job.h"

#include <execinfo.h>
#include <glob.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLED_PLACES = 3, MOST_BAD_RUNS = 12, STUCK_SECONDS = 300, MOST_CANDIDATES = 1 << 18 };
enum { MOST_FRAMES = 64 };

/* What the runs tell each other and their parent. */
static struct {
    long places, refusals;
    int output_count;
    hf_key outputs[64];
    long candidate_count;
    struct candidate {
        long place;
        hf_key callers;
    } candidates[MOST_CANDIDATES];
} *shared;

static jmp_buf abandonment;
static int output_count, caller_depth;

fault_state faults;

static void note_candidate(long place) {
    enum { OWN_FRAMES = 4 };
    hf_key callers = {{0}};
    if (caller_depth > 0) {
        void *frames[MOST_FRAMES];
        int count = backtrace(frames, MIN(OWN_FRAMES + caller_depth, HF_COUNT(frames)));
        callers = hf_key_of((const void *)frames, (size_t)count * sizeof *frames);
        for (long i = shared->candidate_count; i-- > 0;)
            if (hf_key_equal(shared->candidates[i].callers, callers))
                return;
    }
    EXPECT(shared->candidate_count < MOST_CANDIDATES);
    shared->candidates[shared->candidate_count++] = (struct candidate){place, callers};
}

bool fault_strikes(fault_kind kind, const char *name, const char *cause) {
    if (!faults.is_armed)
        return false;
    long place = faults.passed.of[kind]++;
    if (kind != faults.kind)
        return false;
    if (faults.chosen == SURVEY)
        note_candidate(place);
    if (place == faults.chosen)
        faults.struck = name, faults.first_cause = cause;
    if (place != faults.chosen && !(faults.persists && faults.struck))
        return false;
    faults.last_cause = cause;
    return true;
}

void give_up(const char *format, ...) {
    fprintf(stderr, "place %ld%s (%s): ", faults.chosen, faults.persists ? " and on" : "",
            faults.struck ? faults.struck : "not reached");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _exit(EXIT_FAILURE);
}

static const char *objection_to(int status) {
    if (!faults.is_armed || !faults.struck)
        return "there is no fault";
    if (faults.kind == FAULT_SQLITE_ALLOCATION || faults.kind == FAULT_SQLITE_CALL)
        return "a cache fault must not fail it";
    const char *message = hf_error_message();
    if (!strstr(message, faults.first_cause) && !strstr(message, faults.last_cause))
        return "its message lacks the cause";
    return blames_the_caller(status) ? "the caller is not to blame" : NULL;
}

void start_step(void) {
    hf_error_clear();
}

bool must_repeat(int status, const char *call) {
    if (status == 0)
        return false;
    if (objection_to(status))
        give_up("%s gave %d (%s), but %s", call, status, hf_error_message(), objection_to(status));
    shared->refusals++;
    if (faults.persists)
        longjmp(abandonment, 1);
    faults.is_armed = false;
    return true;
}

void expect_same_each_time(const void *bytes, size_t size) {
    hf_key key = hf_key_of(bytes, size);
    EXPECT(output_count < HF_COUNT(shared->outputs));
    if (output_count == shared->output_count)
        shared->outputs[shared->output_count++] = key;
    if (!hf_key_equal(shared->outputs[output_count++], key))
        give_up("output %d has changed: %.*s", output_count, size < 200 ? (int)size : 200,
                (const char *)bytes);
}

/* Other settings make another cache over the same file. */
void forget_cache_in_memory(void) {
    static int megabytes = 100;
    char limit[16];
    snprintf(limit, sizeof limit, "%dM", megabytes++);
    setenv("HIPFUSE_CACHE_LIMIT", limit, 1);
}

static size_t count_files(const char *pattern, bool removes) {
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; removes && i < count; i++)
        remove(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

static bool has_struck(const char *name) {
    return faults.struck && strcmp(faults.struck, name) == 0;
}

/* What lies on a GPU cannot be freed while the runtime refuses to select it. */
static bool may_strand_gpu_objects(void) {
    return faults.kind == FAULT_RUNTIME &&
           (faults.persists || has_struck("hipGetDevice") || has_struck("cuCtxGetCurrent") ||
            has_struck("cuCtxPushCurrent_v2"));
}

static void run_job(const sweep *s) {
    output_count = 0;
    if (!setjmp(abandonment))
        s->job();
    clean_up_job();
    faults.is_armed = false;
    EXPECT(count_gpu_objects() == 0 || may_strand_gpu_objects());
    EXPECT(count_files("hipfuse-*", false) == 0 && count_files("*-lock", false) == 0);
    EXPECT(count_files("*.damaged", false) == 0 || has_struck("a report of damage") ||
           (faults.kind == FAULT_SQLITE_CALL && faults.persists));
}

static int note_soundness(void *is_sound, int count, char **values, char **names) {
    (void)count, (void)names;
    *(bool *)is_sound = strcmp(values[0], "ok") == 0;
    return 0;
}

static void check_cache_file(void) {
    sqlite3 *db = NULL;
    bool is_sound = false;
    sqlite3_open_v2("kernels.db", &db, SQLITE_OPEN_READONLY, NULL);
    sqlite3_exec(db, "PRAGMA integrity_check", note_soundness, &is_sound, NULL);
    sqlite3_close(db);
    EXPECT(is_sound || access("kernels.db", F_OK) != 0);
}

static void run_with_fault(const sweep *s, long place, bool persists) {
    /* Check's handlers would end the whole group of processes. */
    signal(SIGALRM, SIG_DFL);
    alarm(STUCK_SECONDS);
    size_t descriptors = count_files("/proc/self/fd/*", false);
    faults = (fault_state){.is_armed = true, .kind = s->kind, .chosen = place, .persists = persists};
    run_job(s);
    if (place == SURVEY)
        shared->places = faults.passed.of[s->kind];
    EXPECT(faults.struck || place == SURVEY);
    forget_cache_in_memory();
    run_job(s);
    check_cache_file();
    /* The cache keeps one connection for lookups. */
    EXPECT(count_files("/proc/self/fd/*", false) <= descriptors + 1);
}

static bool is_survived(const sweep *s, long place, bool persists) {
    count_files("*/*", true);
    count_files("*", true);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        run_with_fault(s, place, persists);
        exit(EXIT_SUCCESS);
    }
    int outcome = -1;
    waitpid(child, &outcome, 0);
    if (outcome != 0)
        fprintf(stderr, "%s: place %ld%s ends with the wait status %#x\n", s->name, place,
                persists ? " and on" : "", (unsigned)outcome);
    return outcome == 0;
}

static void prepare(const sweep *s) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(shared != MAP_FAILED && chdir(scratch_folder()) == 0);
    setenv("TMPDIR", scratch_folder(), 1);
    const char *depth = getenv("HIPFUSE_TEST_CALLERS");
    if (depth && (s->kind == FAULT_ALLOCATION || s->kind == FAULT_SQLITE_ALLOCATION))
        caller_depth = (int)strtol(depth, NULL, 10);
    else if (depth && s->kind == FAULT_RUNTIME)
        caller_depth = MOST_FRAMES;
    choose_device(s->device);
    watch_foreign_allocations();
}

START_TEST(each_fault_is_survived) {
    const sweep *s = &sweeps[_i];
    prepare(s);
    ck_assert_msg(is_survived(s, SURVEY, false), "the job fails with no fault");
    ck_assert_int_gt(shared->candidate_count, 0);
    ck_assert(shared->candidate_count == shared->places || caller_depth > 0);
    long count = shared->candidate_count, bad_runs = 0, run = 0;
    long tried = getenv("HIPFUSE_TEST_SAMPLE") ? MIN(SAMPLED_PLACES, count) : count;
    for (; run < 2 * tried && bad_runs < MOST_BAD_RUNS; run++)
        bad_runs += !is_survived(s, shared->candidates[(run | 1) * count / (2 * tried)].place, run % 2);
    printf("%s: %ld of %ld places, %ld runs, %ld with a failed call\n", s->name, tried, shared->places, run,
           shared->refusals);
    fflush(stdout);
    ck_assert_int_eq(bad_runs, 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("faults");
    share_compiled_kernels();
    for (int i = 0; sweeps[i].name; i++) {
        if (!is_wanted(sweeps[i].name, sweeps[i].device, sweeps[i].is_sampled))
            continue;
        TCase *tests = add_case(suite, sweeps[i].name);
        tcase_set_timeout(tests, 0);
        tcase_add_loop_test(tests, each_fault_is_survived, i, i + 1);
    }
    return suite;
}
