/* Preloaded, it kills the process in the middle of pwrite number $FATAL_WRITE. An ftruncate after a pwrite leaves the
 * file "rewritten". */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long writes;

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset) {
    const char *fatal = getenv("FATAL_WRITE");
    if (!fatal || ++writes != strtol(fatal, NULL, 10))
        return syscall(SYS_pwrite64, fd, bytes, size, offset);
    /* The kernel stops a write only between pages. */
    syscall(SYS_pwrite64, fd, bytes, size > sizeof(long) ? size / 2 : 0, offset);
    return raise(SIGKILL);
}

int ftruncate(int fd, off_t size) {
    int result = (int)syscall(SYS_ftruncate, fd, size);
    if (writes)
        close(creat("rewritten", 0600));
    return result;
}
