/* What inspection and maintenance share: SQL for filters, and a walk over whole rows that goes on past
 * damage. Private to cache/. */
#ifndef HF_CACHE_INSPECT_ROWS_H
#define HF_CACHE_INSPECT_ROWS_H

#include "cache/maintain.h"
#include "cache/store.h"

struct hf_cache_file {
    hf_store *store;
    bool is_absent; /* the default cache, before its first entry */
};

/* "plans" or "kernels". */
const char *hf_entry_table(hf_entry_kind kind);

/* As hf_store_query. An absent file has no rows, so `work` does not run. */
hf_status hf_file_query(hf_cache_file *file, hf_store_work *work, void *context);

/* Whether it is there and sound. */
bool hf_file_has_kernel(hf_cache_file *file, hf_key key);

/* Runs a statement, which is formatted as by sqlite3_mprintf. `on_row` may be NULL, and else runs under the
 * arena's guard. The result is SQLITE_OK or an error. */
typedef void hf_row_reader(sqlite3_stmt *row, hf_arena *arena, void *context);
int hf_sql_each(sqlite3 *db, hf_arena *arena, hf_row_reader *on_row, void *context, const char *format, ...);
/* The same for a prepared statement, which it resets. */
int hf_sql_step(sqlite3_stmt *statement, hf_arena *arena, hf_row_reader *on_row, void *context);
/* Appends column 0 to the hf_keys in `context`. */
hf_row_reader hf_collect_key;
hf_key hf_column_key(sqlite3_stmt *row, int column);

/* A condition on the kind's table, for sqlite3_free. The filter may be NULL. */
char *hf_filter_sql(hf_entry_kind kind, const hf_entry_filter *filter);

/* The row number finds a row even if the index of keys is damaged. */
typedef struct hf_record_name {
    int64_t number;
    hf_key key;
} hf_record_name;

typedef HF_LIST(hf_record_name) hf_record_names;

typedef enum hf_record_state { HF_RECORD_ABSENT, HF_RECORD_DAMAGED, HF_RECORD_SOUND } hf_record_state;

enum { HF_MOST_COLUMNS = 13 };

typedef struct hf_record {
    hf_key key;
    hf_record_state state;
    int column_count;
    sqlite3_value *columns[HF_MOST_COLUMNS];
    hf_keys kernels; /* of a plan */
} hf_record;

/* Reads and checks rows. It starts zeroed but for the first three fields. */
typedef struct hf_record_cursor {
    sqlite3 *db;
    hf_entry_kind kind;
    hf_arena *arena;
    sqlite3_stmt *by_number, *by_key, *links;
} hf_record_cursor;

/* Damage is a state of the row and not an error. A number of 0 is unknown. The caller frees the row. */
int hf_record_fetch(hf_record_cursor *cursor, hf_record_name name, hf_record *row);
void hf_record_cursor_close(hf_record_cursor *cursor);
void hf_record_free(hf_record *row);
/* Whether a sound plan was built with options. */
bool hf_record_has_options(const hf_record *plan);
/* Of a sound row, and lasting as long. */
hf_entry_content hf_record_content(const hf_record *row);

/* A pass over one file. It adds the damage that it meets to the report, whose arena must be guarded. */
typedef struct hf_walk {
    hf_cache_file *file;
    hf_cache_report *report;
    bool has_broken_structure;
} hf_walk;

/* A query for which a damaged file is a flaw, and no failure. What `work` has gathered by then counts. */
hf_status hf_walk_query(hf_walk *walk, hf_store_work *work, void *context);

/* In the order of the file. */
hf_status hf_walk_names(hf_walk *walk, hf_entry_kind kind, const hf_entry_filter *filter,
                        hf_record_names *names);

/* Gets a batch of rows, while no lock is held. */
typedef hf_status hf_record_visitor(hf_entry_kind kind, hf_record *rows, int count, void *context);
hf_status hf_walk_rows(hf_walk *walk, hf_entry_kind kind, const hf_record_names *names,
                       hf_record_visitor *visit, void *context);

void hf_keys_sort(hf_keys *keys);
bool hf_sorted_keys_have(const hf_keys *keys, hf_key key);

#endif
