/* The threads behind `cpu`. A launch is a job on a list; its caller and any idle workers take runs of blocks
 * from it until none is left. The caller always works too, so a launch ends even if no worker could start. */
#include "lib/device/host.h"
#include "lib/device/host_kernel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Less work than this is done before a sleeping thread could help with it. */
#define SMALL_LAUNCH_SECONDS 50e-6

enum { RUNS_PER_THREAD = 8, WORKER_STACK_BYTES = 8 << 20 };

typedef struct job {
    const hf_kernel_call *call;
    uint64_t block_count, run_length;
    _Atomic uint64_t next_block;
    int helper_count;
    struct job *next;
} job;

typedef struct pool_state {
    pthread_mutex_t mutex;
    pthread_cond_t has_job, helper_left;
    job *jobs;
    bool is_started;
    int worker_count;
} pool_state;

#define IDLE_POOL                                                                                            \
    {.mutex = PTHREAD_MUTEX_INITIALIZER,                                                                     \
     .has_job = PTHREAD_COND_INITIALIZER,                                                                    \
     .helper_left = PTHREAD_COND_INITIALIZER}

static pool_state pool = IDLE_POOL;

/* A thread's stand-in for shared memory. It grows to the largest that a launch has asked for. */
typedef struct scratch {
    size_t size;
    _Alignas(HF_SHARED_ALIGNMENT) char bytes[];
} scratch;

static pthread_key_t scratch_key;
static bool is_prepared;

/* A child of fork() has none of the workers, and none of the threads whose jobs are listed. */
static void forget_threads(void) {
    pool = (pool_state)IDLE_POOL;
}

static void prepare(void) {
    is_prepared =
        pthread_key_create(&scratch_key, free) == 0 && pthread_atfork(NULL, NULL, forget_threads) == 0;
}

static void *thread_scratch(size_t size) {
    scratch *old = pthread_getspecific(scratch_key);
    if (old && old->size >= size)
        return old->bytes;
    void *memory = NULL;
    if (posix_memalign(&memory, HF_SHARED_ALIGNMENT, sizeof(scratch) + size) != 0)
        return NULL;
    if (pthread_setspecific(scratch_key, memory) != 0) {
        free(memory);
        return NULL;
    }
    free(old);
    scratch *larger = memory;
    larger->size = size;
    return larger->bytes;
}

static void run_blocks(job *j, void *shared) {
    const hf_kernel_call *call = j->call;
    hf_host_kernel *kernel = (hf_host_kernel *)call->kernel->function;
    double start = hf_seconds_now();
    uint64_t done = 0, first = 0;
    while ((first = atomic_fetch_add(&j->next_block, j->run_length)) < j->block_count)
        for (uint64_t i = first; i < first + j->run_length && i < j->block_count; i++, done++)
            kernel(call->arguments, hf_block_index(&call->geometry, i), 0, shared, NULL);
    if (done)
        atomic_store_explicit(&call->kernel->seconds_per_block, (hf_seconds_now() - start) / (double)done,
                              memory_order_relaxed);
}

static job *unfinished_job(void) {
    job *j = pool.jobs;
    while (j && j->next_block >= j->block_count)
        j = j->next;
    return j;
}

static void *work(void *unused) {
    pthread_setname_np(pthread_self(), "hipfuse");
    pthread_mutex_lock(&pool.mutex);
    for (;;) {
        job *j = unfinished_job();
        void *shared = j ? thread_scratch(j->call->geometry.shared_bytes) : NULL;
        if (!shared) {
            pthread_cond_wait(&pool.has_job, &pool.mutex);
            continue;
        }
        j->helper_count++;
        pthread_mutex_unlock(&pool.mutex);
        run_blocks(j, shared);
        pthread_mutex_lock(&pool.mutex);
        if (--j->helper_count == 0)
            pthread_cond_broadcast(&pool.helper_left);
    }
    return unused;
}

int hf_usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                           : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Workers block every signal, so that the application's handlers run on its own threads. */
static void start_workers(void) {
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    pthread_t thread;
    for (int left = hf_usable_cores() - 1; left > 0 && pthread_create(&thread, &attributes, work, NULL) == 0;
         left--)
        pool.worker_count++;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pool.is_started = true;
}

static void offer(job *j) {
    pthread_mutex_lock(&pool.mutex);
    if (!pool.is_started)
        start_workers();
    j->run_length = 1 + j->block_count / (RUNS_PER_THREAD * (uint64_t)(pool.worker_count + 1));
    j->next = pool.jobs;
    pool.jobs = j;
    pthread_mutex_unlock(&pool.mutex);
    pthread_cond_broadcast(&pool.has_job);
}

static void withdraw(job *j) {
    pthread_mutex_lock(&pool.mutex);
    job **link = &pool.jobs;
    while (*link != j)
        link = &(*link)->next;
    *link = j->next;
    while (j->helper_count > 0)
        pthread_cond_wait(&pool.helper_left, &pool.mutex);
    pthread_mutex_unlock(&pool.mutex);
}

hf_status hf_pool_run(const hf_kernel_call *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (call->geometry.threads != 1)
        return hf_fail(HF_EXECUTION_FAILED, "a block on cpu has one thread, not %u", call->geometry.threads);
    pthread_once(&once, prepare);
    void *shared = is_prepared ? thread_scratch(call->geometry.shared_bytes) : NULL;
    if (!shared)
        return hf_out_of_memory();

    uint64_t count = hf_block_count(&call->geometry);
    job j = {.call = call, .block_count = count, .run_length = count};
    double expected_seconds = call->kernel->seconds_per_block * (double)count;
    bool is_small = count == 1 || (expected_seconds > 0 && expected_seconds < SMALL_LAUNCH_SECONDS);
    if (!is_small)
        offer(&j);
    run_blocks(&j, shared);
    if (!is_small)
        withdraw(&j);
    return HF_OK;
}
