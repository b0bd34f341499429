#include "collect/exact/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(ENGINE_MOST_DESCRIPTORS * sizeof(int))];
};

struct error *wire_create(int *ours, int *theirs) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return error_from_errno(errno, "cannot make a channel to the engine");
    *ours = pair[0];
    *theirs = pair[1];
    return NULL;
}

bool wire_receive(int socket, struct engine_request *request, int *fd) {
    *request = (struct engine_request){0};
    *fd = -1;
    union control control;
    struct iovec data = {request, sizeof *request - 1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = CMSG_LEN(sizeof *fd)};
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) <= 0)
        return false;
    if (message.msg_controllen >= CMSG_LEN(sizeof *fd))
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return true;
}

void wire_reply(int socket, struct engine_reply reply, const int *fds, size_t fd_count) {
    union control control = {.header = {CMSG_LEN(fd_count * sizeof *fds), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof *fds);
    struct iovec data = {&reply, sizeof reply};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = fd_count ? CMSG_SPACE(fd_count * sizeof *fds) : 0};
    /* The engine waits for an answer, so it must get one even if the descriptors cannot be sent. */
    if (sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 && fd_count)
        wire_reply(socket, (struct engine_reply){.error = errno}, fds, 0);
}
