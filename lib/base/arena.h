/* Memory that is released all at once. A zeroed hf_arena is empty and ready. */
#ifndef HF_BASE_ARENA_H
#define HF_BASE_ARENA_H

#include "lib/base/status.h"

#include <setjmp.h>
#include <stddef.h>

typedef struct hf_arena {
    struct hf_arena_block *blocks;
    jmp_buf *on_exhaustion;
} hf_arena;

/* Zeroed memory for `count` elements. Gives NULL when memory runs out, except under hf_arena_guard. */
void *hf_arena_alloc(hf_arena *arena, size_t count, size_t element_size);
void *hf_arena_copy(hf_arena *arena, const void *bytes, size_t size);
char *hf_arena_string(hf_arena *arena, const char *string);
char *hf_arena_printf(hf_arena *arena, const char *format, ...) HF_PRINTF(2, 3);
void hf_arena_free(hf_arena *arena);

/* Runs `work`, and abandons it with a failure as soon as the arena cannot grow. Code that owns nothing
 * outside the arena, as the compiler does not, thus has no allocation to check. */
hf_status hf_arena_guard(hf_arena *arena, hf_status (*work)(void *context), void *context);
/* Abandons the guarded work for lack of some other memory. Without a guard it gives NULL. */
void *hf_arena_exhausted(const hf_arena *arena);

#define HF_NEW(arena, type, count) ((type *)hf_arena_alloc(arena, (size_t)(count), sizeof(type)))

/* A growing array in a guarded arena. A push may move the items. */
#define HF_LIST(type)                                                                                        \
    struct {                                                                                                 \
        type *items;                                                                                         \
        int count, capacity;                                                                                 \
    }
#define HF_PUSH(arena, list, ...)                                                                            \
    do {                                                                                                     \
        (list).items =                                                                                       \
            hf_arena_reserve(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items);     \
        (list).items[(list).count] = (__VA_ARGS__);                                                          \
        (list).count++;                                                                                      \
    } while (0)

/* Makes room for one item after the first `count`. */
void *hf_arena_reserve(hf_arena *arena, void *items, int count, int *capacity, size_t item_size);

#endif
