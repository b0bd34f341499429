/* A thread's stack as the unwinder sees it: the copy taken with the sample, and beyond it the live process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

struct memory_window {
    const uint8_t *bytes;
    uint64_t start;
    size_t size;
};

struct stack_memory {
    struct memory_window copy;
    struct memory_window live;
    uint8_t *live_buffer; /* of MAX_LIVE_READ bytes */
    pid_t tid;
    unsigned word_size;
    bool has_left_copy;
};

enum { MAX_LIVE_READ = 128 << 10 };

/* How many bytes could be read, up to the first page that could not. */
size_t read_process_memory(pid_t tid, uint64_t address, void *buffer, size_t size);

bool stack_memory_read_live(struct stack_memory *memory, uint64_t address, uint64_t *word);

static inline bool memory_window_read(const struct memory_window *window, uint64_t address, unsigned word_size,
                                      uint64_t *word) {
    uint64_t offset = address - window->start;
    if (offset >= window->size || window->size - offset < word_size)
        return false;
    if (word_size == sizeof *word) {
        memcpy(word, window->bytes + offset, sizeof *word);
    } else {
        uint32_t half;
        memcpy(&half, window->bytes + offset, sizeof half);
        *word = half;
    }
    return true;
}

static inline bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word) {
    return memory_window_read(&memory->copy, address, memory->word_size, word) ||
           stack_memory_read_live(memory, address, word);
}
