/* Whole rows, checked against both of their checksums, and the walk over them.
 *
 * A walk first lists the rows' names, and then fetches them in batches. A page that cannot be read thus costs
 * only the rows that lie on it, and each of those can be named. */
#include "cache/inspect_rows.h"

#include "cache/checksum.h"

#include <stdlib.h>

/* The columns of a kernel that its checksum covers, and the last four of both tables, counted from the end.
 */
enum { TARGET = 1, REGISTERS = 4, SHARED_BYTES = 5 };
enum { CHECKSUM = -4, TEXT_CHECKSUM = -3, BINARY = -2, TEXT = -1 };

enum { PLAN_OPTIONS = 3 };

enum { BATCH_ROWS = 512 };

static bool is_damage(int result) {
    return (result & 0xff) == SQLITE_CORRUPT;
}

static sqlite3_value *from_end(const hf_record *row, int column) {
    return row->columns[row->column_count + column];
}

static bool holds_key(sqlite3_value *value, hf_key key) {
    const void *bytes = sqlite3_value_blob(value);
    return bytes && sqlite3_value_bytes(value) == sizeof key && memcmp(bytes, &key, sizeof key) == 0;
}

hf_entry_content hf_record_content(const hf_record *row) {
    const void *binary = sqlite3_value_blob(from_end(row, BINARY));
    const char *text = (const char *)sqlite3_value_text(from_end(row, TEXT));
    return (hf_entry_content){binary ? binary : "",
                              binary ? (size_t)sqlite3_value_bytes(from_end(row, BINARY)) : 0,
                              text ? text : ""};
}

bool hf_record_has_options(const hf_record *plan) {
    return sqlite3_value_bytes(plan->columns[PLAN_OPTIONS]) > 0;
}

static bool is_sound(hf_entry_kind kind, const hf_record *row) {
    if (row->column_count <= SHARED_BYTES)
        return false;
    for (int i = 0; i < row->column_count; i++)
        if (sqlite3_value_type(row->columns[i]) == SQLITE_NULL)
            return false;
    hf_entry_content content = hf_record_content(row);
    hf_key sum = kind == HF_ENTRY_PLAN ? hf_checksum(row->key, content.binary, content.binary_size)
                                       : hf_kernel_checksum(&(hf_cached_kernel){
                                             .key = row->key,
                                             .target = (const char *)sqlite3_value_text(row->columns[TARGET]),
                                             .code = content.binary,
                                             .code_size = content.binary_size,
                                             .registers = sqlite3_value_int(row->columns[REGISTERS]),
                                             .shared_bytes = sqlite3_value_int(row->columns[SHARED_BYTES]),
                                         });
    return holds_key(from_end(row, CHECKSUM), sum) &&
           holds_key(from_end(row, TEXT_CHECKSUM), hf_text_checksum(row->key, content.text));
}

void hf_record_free(hf_record *row) {
    while (row->column_count > 0)
        sqlite3_value_free(row->columns[--row->column_count]);
}

/* Copies the statement's row, if it has one and that has the wanted key. */
static int take_row(sqlite3_stmt *statement, hf_record *row) {
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW && hf_key_equal(hf_column_key(statement, 0), row->key))
        for (int i = 0; i < sqlite3_column_count(statement) && i < HF_MOST_COLUMNS; i++)
            if (!(row->columns[row->column_count++] = sqlite3_value_dup(sqlite3_column_value(statement, i))))
                result = SQLITE_NOMEM;
    sqlite3_reset(statement);
    return result == SQLITE_ROW || result == SQLITE_DONE ? SQLITE_OK : result;
}

static int prepare(const hf_record_cursor *cursor, const char *format, sqlite3_stmt **statement) {
    char sql[100];
    if (*statement)
        return SQLITE_OK;
    sqlite3_snprintf(sizeof sql, sql, format, hf_entry_table(cursor->kind));
    return sqlite3_prepare_v2(cursor->db, sql, -1, statement, NULL);
}

static int read_by_number(hf_record_cursor *cursor, int64_t number, hf_record *row) {
    int result = prepare(cursor, "SELECT * FROM %s WHERE rowid = ?", &cursor->by_number);
    if (result == SQLITE_OK)
        result = sqlite3_bind_int64(cursor->by_number, 1, number);
    return result == SQLITE_OK ? take_row(cursor->by_number, row) : result;
}

static int read_by_key(hf_record_cursor *cursor, hf_record *row) {
    int result = prepare(cursor, "SELECT * FROM %s WHERE key = ?", &cursor->by_key);
    if (result == SQLITE_OK)
        result = sqlite3_bind_blob(cursor->by_key, 1, &row->key, sizeof row->key, SQLITE_TRANSIENT);
    return result == SQLITE_OK ? take_row(cursor->by_key, row) : result;
}

static int read_kernel_keys(hf_record_cursor *cursor, hf_record *row) {
    int result = prepare(cursor, "SELECT kernel_key FROM plan_kernels WHERE plan_key = ? ORDER BY position",
                         &cursor->links);
    if (result == SQLITE_OK)
        result = sqlite3_bind_blob(cursor->links, 1, &row->key, sizeof row->key, SQLITE_TRANSIENT);
    return result == SQLITE_OK ? hf_sql_step(cursor->links, cursor->arena, hf_collect_key, &row->kernels)
                               : result;
}

int hf_record_fetch(hf_record_cursor *cursor, hf_record_name name, hf_record *row) {
    *row = (hf_record){.key = name.key};
    int result = name.number ? read_by_number(cursor, name.number, row) : SQLITE_OK;
    /* A row that another process has replaced meanwhile has a new number. */
    if (result == SQLITE_OK && row->column_count == 0)
        result = read_by_key(cursor, row);
    if (result == SQLITE_OK && row->column_count == 0)
        return SQLITE_OK;
    if (result == SQLITE_OK && cursor->kind == HF_ENTRY_PLAN)
        result = read_kernel_keys(cursor, row);
    row->state = result == SQLITE_OK && is_sound(cursor->kind, row) ? HF_RECORD_SOUND : HF_RECORD_DAMAGED;
    return is_damage(result) ? SQLITE_OK : result;
}

void hf_record_cursor_close(hf_record_cursor *cursor) {
    sqlite3_finalize(cursor->by_number);
    sqlite3_finalize(cursor->by_key);
    sqlite3_finalize(cursor->links);
}

/* Reports it once. */
static void note_structure(hf_walk *walk) {
    if (!walk->has_broken_structure)
        HF_PUSH(&walk->report->arena, walk->report->flaws, (hf_flaw){.kind = HF_FLAW_STRUCTURE});
    walk->has_broken_structure = true;
}

hf_status hf_walk_query(hf_walk *walk, hf_store_work *work, void *context) {
    hf_status status = hf_file_query(walk->file, work, context);
    if (status == HF_OK || !hf_store_is_damaged(walk->file->store))
        return status;
    note_structure(walk);
    return HF_OK;
}

typedef struct listing {
    hf_entry_kind kind;
    const hf_entry_filter *filter;
    hf_arena *arena;
    hf_record_names *names;
    bool has_bad_key;
} listing;

static void collect_name(sqlite3_stmt *row, hf_arena *arena, void *context) {
    listing *list = context;
    if (sqlite3_column_type(row, 1) != SQLITE_BLOB || sqlite3_column_bytes(row, 1) != sizeof(hf_key))
        list->has_bad_key = true;
    else
        HF_PUSH(arena, *list->names, (hf_record_name){sqlite3_column_int64(row, 0), hf_column_key(row, 1)});
}

/* A scan ends at the first page that it cannot read, so after one that fails, three others are tried. */
static int list_names(sqlite3 *db, void *context) {
    static const char *const scans[][2] = {
        {"", "key"}, {"", "key DESC"}, {"NOT INDEXED", "rowid"}, {"NOT INDEXED", "rowid DESC"}};
    listing *list = context;
    for (int i = 0; i < HF_COUNT(scans); i++) {
        int result = hf_sql_each(
            db, list->arena, collect_name, list, "SELECT rowid, key FROM %s %s WHERE %z ORDER BY %s",
            hf_entry_table(list->kind), scans[i][0], hf_filter_sql(list->kind, list->filter), scans[i][1]);
        if (result == SQLITE_OK ? i == 0 : !is_damage(result))
            return result;
    }
    return SQLITE_CORRUPT;
}

static int compare_numbers(const void *a, const void *b) {
    int64_t left = ((const hf_record_name *)a)->number, right = ((const hf_record_name *)b)->number;
    return (left > right) - (left < right);
}

hf_status hf_walk_names(hf_walk *walk, hf_entry_kind kind, const hf_entry_filter *filter,
                        hf_record_names *names) {
    listing list = {kind, filter, &walk->report->arena, names, false};
    HF_TRY(hf_walk_query(walk, list_names, &list));
    if (list.has_bad_key)
        note_structure(walk);
    if (names->count)
        qsort(names->items, (size_t)names->count, sizeof *names->items, compare_numbers);
    int distinct = 0;
    for (int i = 0; i < names->count; i++)
        if (distinct == 0 || names->items[i].number != names->items[distinct - 1].number)
            names->items[distinct++] = names->items[i];
    names->count = distinct;
    return HF_OK;
}

typedef struct batch {
    hf_entry_kind kind;
    const hf_record_name *names;
    int count;
    hf_record *rows;
    hf_arena arena;
} batch;

static int fetch_batch(sqlite3 *db, void *context) {
    batch *part = context;
    hf_record_cursor cursor = {.db = db, .kind = part->kind, .arena = &part->arena};
    int result = SQLITE_OK;
    for (int i = 0; i < part->count && result == SQLITE_OK; i++)
        result = hf_record_fetch(&cursor, part->names[i], &part->rows[i]);
    hf_record_cursor_close(&cursor);
    return result;
}

static hf_status visit_batch(hf_walk *walk, batch *part, hf_record_visitor *visit, void *context) {
    for (int i = 0; i < part->count; i++)
        part->rows[i] = (hf_record){.key = part->names[i].key, .state = HF_RECORD_DAMAGED};
    HF_TRY(hf_walk_query(walk, fetch_batch, part));
    for (int i = 0; i < part->count; i++)
        if (part->rows[i].state == HF_RECORD_DAMAGED)
            HF_PUSH(&walk->report->arena, walk->report->flaws,
                    (hf_flaw){.kind = HF_FLAW_DAMAGED, .entry = part->kind, .key = part->rows[i].key});
    return visit(part->kind, part->rows, part->count, context);
}

hf_status hf_walk_rows(hf_walk *walk, hf_entry_kind kind, const hf_record_names *names,
                       hf_record_visitor *visit, void *context) {
    batch part = {.kind = kind, .rows = HF_NEW(&walk->report->arena, hf_record, BATCH_ROWS)};
    hf_status status = HF_OK;
    for (int first = 0; first < names->count && status == HF_OK; first += BATCH_ROWS) {
        part.names = names->items + first;
        part.count = names->count - first < BATCH_ROWS ? names->count - first : BATCH_ROWS;
        status = visit_batch(walk, &part, visit, context);
        for (int i = 0; i < part.count; i++)
            hf_record_free(&part.rows[i]);
        hf_arena_free(&part.arena);
    }
    return status;
}

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(hf_key));
}

void hf_keys_sort(hf_keys *keys) {
    if (keys->count)
        qsort(keys->items, (size_t)keys->count, sizeof(hf_key), compare_keys);
}

bool hf_sorted_keys_have(const hf_keys *keys, hf_key key) {
    return keys->count && bsearch(&key, keys->items, (size_t)keys->count, sizeof key, compare_keys);
}
