#include "lib/base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under AddressSanitizer each allocation is a block of its own, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_BYTES = 0, GRAIN = 1 };
#else
enum { BLOCK_BYTES = 16 << 10, GRAIN = _Alignof(max_align_t) };
#endif

struct hf_arena_block {
    struct hf_arena_block *next;
    size_t used, capacity;
    _Alignas(max_align_t) char bytes[];
};

void *hf_arena_exhausted(const hf_arena *arena) {
    if (arena->on_exhaustion)
        longjmp(*arena->on_exhaustion, 1);
    return NULL;
}

void *hf_arena_alloc(hf_arena *arena, size_t count, size_t element_size) {
    size_t size;
    if (__builtin_mul_overflow(count, element_size, &size) || size > SIZE_MAX / 2)
        return hf_arena_exhausted(arena);
    size = (size + GRAIN - 1) / GRAIN * GRAIN;

    struct hf_arena_block *block = arena->blocks;
    if (!block || block->capacity - block->used < size) {
        size_t capacity = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        /* A large block's pages then cost nothing until they are written, as half of a list's never are. */
        block = calloc(1, sizeof *block + capacity);
        if (!block)
            return hf_arena_exhausted(arena);
        *block = (struct hf_arena_block){.next = arena->blocks, .capacity = capacity};
        arena->blocks = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void *hf_arena_copy(hf_arena *arena, const void *bytes, size_t size) {
    void *copy = hf_arena_alloc(arena, size, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *hf_arena_string(hf_arena *arena, const char *string) {
    return hf_arena_copy(arena, string, strlen(string) + 1);
}

char *hf_arena_printf(hf_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char brief[128];
    size_t size = (size_t)vsnprintf(brief, sizeof brief, format, arguments) + 1;
    va_end(arguments);
    if (size <= sizeof brief)
        return hf_arena_copy(arena, brief, size);
    char *string = hf_arena_alloc(arena, size, 1);
    if (!string)
        return NULL;
    va_start(arguments, format);
    vsnprintf(string, size, format, arguments);
    va_end(arguments);
    return string;
}

void *hf_arena_reserve(hf_arena *arena, void *items, int count, int *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    if (count > INT32_MAX / 2)
        return hf_arena_exhausted(arena);
    int grown_capacity = count < 4 ? 8 : 2 * count;
    void *grown = hf_arena_alloc(arena, (size_t)grown_capacity, item_size);
    if (!grown)
        return NULL;
    *capacity = grown_capacity;
    return count ? memcpy(grown, items, (size_t)count * item_size) : grown;
}

void hf_arena_free(hf_arena *arena) {
    /* The arena may itself lie in one of its blocks. */
    struct hf_arena_block *block = arena->blocks;
    arena->blocks = NULL;
    while (block) {
        struct hf_arena_block *next = block->next;
        free(block);
        block = next;
    }
}

hf_status hf_arena_guard(hf_arena *arena, hf_status (*work)(void *context), void *context) {
    jmp_buf *const outer = arena->on_exhaustion;
    jmp_buf here;
    if (setjmp(here)) {
        arena->on_exhaustion = outer;
        return hf_out_of_memory();
    }
    arena->on_exhaustion = &here;
    hf_status status = work(context);
    arena->on_exhaustion = outer;
    return status;
}
