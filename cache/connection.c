/* How a cache file is read and written, so that it stays whole even where fcntl locks do nothing.
 *
 * The file uses SQLite's rollback journal and not its write-ahead log, which needs shared memory that a
 * network file system lacks. No lock is held between two calls.
 *
 * Whatever may change the file, rolling back a dead writer's journal included, first takes the lock of lock.h
 * and then opens the file afresh, so that neither SQLite nor an NFS client has stale pages of it.
 *
 * A lookup takes no such lock and keeps its connection, which is read-only: it cannot mistake a living
 * writer's journal for a dead one's and roll it back. Where SQLite's locks do not work it may see half of a
 * write. The checksums catch that, and it then looks again under the lock. */
#include "cache/connection.h"

#include "cache/file.h"
#include "cache/schema.h"
#include "cache/signals.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int64_t hf_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool fail(hf_store *store, const char *cause) {
    snprintf(store->fault, sizeof store->fault, "%s", store->was_signalled ? "interrupted" : cause);
    return false;
}

static bool fail_as_damaged(hf_store *store) {
    store->is_damaged = true;
    return fail(store, "the file is damaged");
}

static bool no_error(hf_store *store, int error) {
    return !error || fail(store, error == EBUSY ? "another process keeps it locked" : strerror(error));
}

static bool succeeded(hf_store *store, int result) {
    switch (result > 0 ? result & 0xff : result) {
    case SQLITE_OK: return true;
    case HF_STORE_NO_ENTRY: return false;
    case HF_STORE_BAD_CHECKSUM: return fail(store, "an entry fails its checksum");
    case SQLITE_BUSY: return no_error(store, EBUSY);
    case SQLITE_INTERRUPT: return fail(store, "the process stalled, and another took its lock");
    case SQLITE_READONLY:
        if (!store->is_locked)
            return fail(store, "a write to it is unfinished (run hipfuse cache verify as its owner)");
        break;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB: return fail_as_damaged(store);
    case SQLITE_ERROR:
        if (hf_schema_inspect(&hf_current_schema, store->db) == HF_SCHEMA_CURRENT &&
            hf_schema_is_altered(store->db))
            return fail_as_damaged(store);
        break;
    default: break;
    }
    return fail(store, sqlite3_errstr(result));
}

static bool execute(hf_store *store, const char *sql) {
    return succeeded(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

/* Renews the lease every second of a long write. */
static bool has_lost_lock(hf_store *store, int64_t now) {
    if (!store->is_locked || now - store->renewed_ms < 1000)
        return false;
    if (!hf_lock_renew(&store->lock))
        return true;
    store->renewed_ms = now;
    return false;
}

static int must_stop(void *context) {
    enum { POLL_MS = 20 };
    hf_store *store = context;
    int64_t now = hf_now_ms();
    if (store->heeds_signals && now - store->polled_ms >= POLL_MS) {
        store->polled_ms = now;
        store->was_signalled = hf_signals_are_pending();
    }
    return store->was_signalled || has_lost_lock(store, now);
}

/* The pauses stay short, so that a process that has waited long is not passed over by newcomers. They vary,
 * so that two processes that collide do not do so again. */
static int pause_before_retry(void *context, int attempts) {
    (void)attempts;
    hf_store *store = context;
    store->timed_out = hf_now_ms() >= store->deadline_ms;
    if (store->timed_out || must_stop(store))
        return false;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    usleep((useconds_t)(500 + (now.tv_nsec + 977L * getpid()) % 3000));
    return true;
}

void hf_connection_close(hf_store *store) {
    sqlite3_close_v2(store->db);
    store->db = NULL;
}

/* A file that is yet to be made is no fault where it `may_be_absent`. */
static bool find_file(hf_store *store, bool may_be_absent, struct stat *file) {
    if (stat(store->path, file) != 0) {
        int error = errno;
        if (error == ENOENT && store->has_existed && store->kind != HF_STORE_SYSTEM)
            store->news = "was deleted, and is started again";
        store->has_existed = false;
        return error == ENOENT && may_be_absent ? false : fail(store, strerror(error));
    }
    store->has_existed = true;
    if (!S_ISREG(file->st_mode))
        return fail(store, "it is not a regular file");
    if (store->kind == HF_STORE_PRIVATE && file->st_uid != geteuid() && file->st_uid != 0)
        return fail(store, "another user owns it (name it in HIPFUSE_CACHE to trust it)");
    return true;
}

/* SQLite's own message does not say why. */
static bool fails_for_length(hf_store *store) {
    int longest = sqlite3_vfs_find(NULL)->mxPathname - (int)strlen("-journal");
    if (strlen(store->path) <= (size_t)longest)
        return false;
    snprintf(store->fault, sizeof store->fault, "its path is too long; SQLite's limit is %d bytes", longest);
    return true;
}

/* SQLite cannot take an absolute path for a URI. It falls back to reading if it may not write. */
static bool open_file(hf_store *store) {
    hf_connection_close(store);
    int mode = store->is_locked ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    const char *system = hf_file_takes_locks(store->path) ? NULL : "unix-none";
    int result = sqlite3_open_v2(store->path, &store->db,
                                 mode | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE, system);
    if (result == SQLITE_CANTOPEN && fails_for_length(store))
        return false;
    if (!succeeded(store, result))
        return false;
    sqlite3_busy_handler(store->db, pause_before_retry, store);
    sqlite3_progress_handler(store->db, 100, must_stop, store);
    return true;
}

/* Follows the path, so that a file that was deleted or replaced is let go. */
static bool connect_for_reading(hf_store *store, bool may_be_absent) {
    struct stat file;
    if (!find_file(store, may_be_absent, &file))
        return false;
    if (store->db && file.st_dev == store->opened.st_dev && file.st_ino == store->opened.st_ino)
        return true;
    store->opened = file;
    return open_file(store);
}

static hf_schema_state inspect(const hf_store *store) {
    return hf_schema_inspect(&hf_current_schema, store->db);
}

/* Whether the file has tables that we can read. To be empty is no fault. */
static bool has_tables(hf_store *store) {
    switch (inspect(store)) {
    case HF_SCHEMA_CURRENT:
    case HF_SCHEMA_OLDER: return true;
    case HF_SCHEMA_EMPTY: return false;
    case HF_SCHEMA_CUT: return fail_as_damaged(store);
    case HF_SCHEMA_NEWER: return fail(store, "a newer release of hipfuse wrote it");
    case HF_SCHEMA_FOREIGN: return fail(store, "it is not a hipfuse cache");
    default: return fail(store, "its header cannot be read");
    }
}

/* Every name of the file must lead to one lock, so `real_path` gets the name without symbolic links. */
static bool take_lock(hf_store *store, char real_path[PATH_MAX]) {
    enum { THOROUGH_EVERY = 8 };
    if (!realpath(store->path, real_path))
        return no_error(store, errno);
    int error, attempts = 0;
    while ((error = hf_lock_try(&store->lock, real_path, attempts++ % THOROUGH_EVERY == 0)) == EBUSY &&
           pause_before_retry(store, 0))
        continue;
    store->is_locked = !error;
    store->renewed_ms = hf_now_ms();
    return no_error(store, error);
}

/* Closing rolls back what is unfinished, which must happen under the lock. */
static void release_lock(hf_store *store) {
    hf_connection_close(store);
    hf_lock_release(&store->lock);
    store->is_locked = false;
}

/* The read rolls back a dead writer's journal, after which the file may turn out to be empty. */
static bool open_and_recover(hf_store *store) {
    return open_file(store) && has_tables(store) && execute(store, "PRAGMA schema_version") &&
           has_tables(store);
}

static void forget_fault(hf_store *store) {
    store->fault[0] = '\0';
    store->is_damaged = false;
}

/* Only a tool rolls back the journal of a file that it was told just to read. */
static bool look_up(hf_store *store, bool for_tool, hf_store_work *work, void *context) {
    bool is_system = store->kind == HF_STORE_SYSTEM;
    if (!connect_for_reading(store, !is_system && !for_tool))
        return false;
    bool is_ours = has_tables(store);
    if (is_ours && succeeded(store, work(store->db, context)))
        return true;
    char real_path[PATH_MAX];
    if (!is_ours || !store->fault[0] || store->timed_out || (is_system && !for_tool) ||
        access(store->path, W_OK) != 0 || !take_lock(store, real_path))
        return false;
    forget_fault(store);
    bool done = open_and_recover(store) && succeeded(store, work(store->db, context));
    release_lock(store);
    return done;
}

static int read_header(sqlite3 *db, void *context) {
    (void)context;
    return sqlite3_exec(db, "PRAGMA schema_version", NULL, NULL, NULL);
}

static bool query(hf_store *store, hf_store_work *work, void *context) {
    if (look_up(store, true, read_header, NULL)) {
        if (!connect_for_reading(store, false))
            return false;
    } else {
        hf_connection_close(store);
        if (store->fault[0] || !(store->db = hf_schema_open_empty()))
            return store->fault[0] ? false : no_error(store, ENOMEM);
    }
    bool done = execute(store, "BEGIN") && succeeded(store, work(store->db, context));
    hf_connection_close(store);
    return done;
}

static bool transact(hf_store *store, hf_store_work *work, void *context) {
    if (!open_and_recover(store) && store->fault[0])
        return false;
    if (inspect(store) != HF_SCHEMA_CURRENT &&
        !succeeded(store, hf_schema_upgrade(&hf_current_schema, store->db)))
        return false;
    if (!execute(store, "BEGIN IMMEDIATE"))
        return false;
    const char *real_path = sqlite3_db_filename(store->db, "main");
    bool made_journal = hf_file_share_journal(real_path);
    bool is_ready = succeeded(store, work(store->db, context)) && execute(store, "PRAGMA incremental_vacuum");
    if (made_journal)
        hf_file_drop_unused_journal(real_path);
    return is_ready && succeeded(store, must_stop(store) ? SQLITE_INTERRUPT : SQLITE_OK) &&
           execute(store, "COMMIT");
}

/* Other processes may still read the old file, and notice at their next call that the path has moved on. */
static bool set_aside(hf_store *store, const char *real_path) {
    hf_connection_close(store);
    forget_fault(store);
    if (!no_error(store, hf_file_set_aside(real_path)))
        return false;
    store->news = "was damaged: it is set aside, with \".damaged\" added to its name, and started again";
    return true;
}

static bool write_locked(hf_store *store, hf_access access, const char *real_path, hf_store_work *work,
                         void *context) {
    if (access == HF_ACCESS_SET_ASIDE) {
        if (!open_file(store) || (!has_tables(store) && store->fault[0] && !store->is_damaged))
            return false;
    } else {
        bool done = transact(store, work, context);
        if (done || access != HF_ACCESS_PUT || !store->is_damaged)
            return done;
    }
    return set_aside(store, real_path) && transact(store, work, context);
}

static bool write_file(hf_store *store, hf_access how, hf_store_work *work, void *context) {
    if (store->kind == HF_STORE_SYSTEM)
        return fail(store, "it is open for reading only");
    struct stat file;
    if (!find_file(store, true, &file) &&
        (store->fault[0] || how == HF_ACCESS_AMEND ||
         !no_error(store, hf_file_create(store->path, store->kind == HF_STORE_PRIVATE)) ||
         !find_file(store, false, &file)))
        return false;
    char real_path[PATH_MAX];
    if (!no_error(store, access(store->path, W_OK) == 0 ? 0 : errno) || !take_lock(store, real_path))
        return false;
    bool done = write_locked(store, how, real_path, work, context);
    release_lock(store);
    return done;
}

bool hf_connection_use(hf_store *store, hf_access access, hf_store_work *work, void *context) {
    forget_fault(store);
    store->timed_out = store->was_signalled = false;
    store->polled_ms = 0;
    store->news = NULL;
    if (access == HF_ACCESS_QUERY)
        return query(store, work, context);
    if (access != HF_ACCESS_LOOKUP)
        return write_file(store, access, work, context);

    bool done = look_up(store, false, work, context);
    /* After a miss the next lookup opens the file again, and so sees what other machines have written. */
    if (!done && (store->fault[0] || store->kind != HF_STORE_SYSTEM))
        hf_connection_close(store);
    return done;
}
