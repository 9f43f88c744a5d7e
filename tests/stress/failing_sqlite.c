/* The calls into SQLite that can fail on a plan's way through the cache. */
#include "tests/stress/faults.h"

#include <sqlite3.h>
#include <stddef.h>

static bool is_refused(const char *name) {
    return fault_strikes(FAULT_SQLITE_CALL, name, NULL);
}

/* A call is one place for each of these, since the cache answers them differently. */
static int failure_of(const char *name) {
    static const int codes[] = {SQLITE_IOERR, SQLITE_BUSY, SQLITE_ERROR, SQLITE_CORRUPT};
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
        if (is_refused(codes[i] == SQLITE_CORRUPT ? "a report of damage" : name))
            return codes[i];
    return SQLITE_OK;
}

WRAP(int, sqlite3_open_v2, (const char *path, sqlite3 **db, int flags, const char *system)) {
    *db = NULL;
    return is_refused("sqlite3_open_v2") ? SQLITE_CANTOPEN : __real_sqlite3_open_v2(path, db, flags, system);
}

WRAP(int, sqlite3_exec, (sqlite3 * db, const char *sql, sqlite3_callback each, void *with, char **message)) {
    int failure = failure_of("sqlite3_exec");
    return failure ? failure : __real_sqlite3_exec(db, sql, each, with, message);
}

WRAP(int, sqlite3_prepare_v2,
     (sqlite3 * db, const char *sql, int size, sqlite3_stmt **statement, const char **rest)) {
    *statement = NULL;
    int failure = failure_of("sqlite3_prepare_v2");
    return failure ? failure : __real_sqlite3_prepare_v2(db, sql, size, statement, rest);
}

WRAP(int, sqlite3_step, (sqlite3_stmt * statement)) {
    int failure = failure_of("sqlite3_step");
    return failure ? failure : __real_sqlite3_step(statement);
}

WRAP(int, sqlite3_file_control, (sqlite3 * db, const char *name, int operation, void *argument)) {
    return is_refused("sqlite3_file_control") ? SQLITE_ERROR
                                              : __real_sqlite3_file_control(db, name, operation, argument);
}

WRAP(int, sqlite3_bind_blob64,
     (sqlite3_stmt * statement, int at, const void *bytes, sqlite3_uint64 size, void (*release)(void *))) {
    return is_refused("sqlite3_bind_blob64")
               ? SQLITE_TOOBIG
               : __real_sqlite3_bind_blob64(statement, at, bytes, size, release);
}

WRAP(int, sqlite3_bind_text64,
     (sqlite3_stmt * statement, int at, const char *text, sqlite3_uint64 size, void (*release)(void *),
      unsigned char encoding)) {
    return is_refused("sqlite3_bind_text64")
               ? SQLITE_TOOBIG
               : __real_sqlite3_bind_text64(statement, at, text, size, release, encoding);
}

WRAP(const void *, sqlite3_column_blob, (sqlite3_stmt * row, int column)) {
    return is_refused("sqlite3_column_blob") ? NULL : __real_sqlite3_column_blob(row, column);
}
