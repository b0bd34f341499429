#include "unwind/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "base/cleanup.h"
#include "base/memory.h"

enum {
    MIN_LIVE_READ = 4096,
    /* Copying across a gap this wide takes about as long as one more system call. */
    NEARBY = 8192,
    /* Saved registers lie just below the return address, and are read after it. */
    LOOK_BEHIND = 64,
};

size_t read_process_memory(pid_t tid, uint64_t address, void *buffer, size_t size) {
    ssize_t count =
        process_vm_readv(tid, &(struct iovec){buffer, size}, 1, &(struct iovec){(void *)address, size}, 1, 0);
    /* Some containers' seccomp filters refuse the call, and leave the file. */
    if (count < 0 && (errno == EPERM || errno == ENOSYS)) {
        CLEANUP_FREE char *path = must_asprintf("/proc/%d/mem", tid);
        CLEANUP_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        count = fd < 0 ? 0 : pread(fd, buffer, size, (off_t)address);
    }
    return count < 0 ? 0 : (size_t)count;
}

/* Reads grow while the frames are small and many, and stay small while they are far apart. */
static void move_window(struct stack_memory *memory, uint64_t address) {
    const struct memory_window *last = memory->live.size ? &memory->live : &memory->copy;
    bool is_nearby = address + memory->word_size - (last->start + last->size) < NEARBY;
    size_t size = is_nearby && 2 * last->size > MIN_LIVE_READ ? 2 * last->size : MIN_LIVE_READ;
    size = size < MAX_LIVE_READ ? size : MAX_LIVE_READ;
    uint64_t start = address - LOOK_BEHIND;
    size_t count = read_process_memory(memory->tid, start, memory->live_buffer, size);
    if (count == 0 && address % MIN_LIVE_READ < LOOK_BEHIND) {
        start = address;
        count = read_process_memory(memory->tid, start, memory->live_buffer, size);
    }
    memory->live = (struct memory_window){memory->live_buffer, start, count};
}

bool stack_memory_read_live(struct stack_memory *memory, uint64_t address, uint64_t *word) {
    memory->has_left_copy = true;
    if (memory_window_read(&memory->live, address, memory->word_size, word))
        return true;
    move_window(memory, address);
    return memory_window_read(&memory->live, address, memory->word_size, word);
}
