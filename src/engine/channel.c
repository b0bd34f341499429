#include "engine/channel.h"

#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/syscalls/descriptors.h"
#include "engine/thread.h"

#include <string.h>
#include <sys/socket.h>

union descriptor_message {
    struct cmsghdr header;
    char space[CMSG_SPACE(ENGINE_MOST_DESCRIPTORS * sizeof(int))];
};

void channel_adopt(int descriptor) {
    current_process()->channel = descriptor_hide(descriptor, CHANNEL_DESCRIPTOR);
}

static long send_request(struct engine_request *request, int descriptor) {
    request->pid = (int)LINUX(SYS_getpid);
    struct iovec data = {request, offsetof(struct engine_request, text) + strlen(request->text)};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    union descriptor_message control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    if (descriptor >= 0) {
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof(int));
    }
    long result;
    do
        result = LINUX(SYS_sendmsg, current_process()->channel, &message, MSG_NOSIGNAL);
    while (result == -EINTR);
    return result;
}

static int receive_answer(int wanted_descriptors, struct channel_answer *answer) {
    struct iovec data = {&answer->reply, sizeof answer->reply};
    union descriptor_message control = {0};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    long result;
    do
        result = LINUX(SYS_recvmsg, current_process()->channel, &message, MSG_CMSG_CLOEXEC);
    while (result == -EINTR);
    if (result != sizeof answer->reply)
        return -EPIPE;

    int received = message.msg_controllen ? (int)((control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int)) : 0;
    memcpy(answer->descriptors, CMSG_DATA(&control.header), (size_t)received * sizeof(int));
    if (!answer->reply.error && received == wanted_descriptors)
        return 0;
    while (received--)
        LINUX(SYS_close, answer->descriptors[received]);
    return answer->reply.error ? -answer->reply.error : -EMFILE;
}

/* A child that shares memory, and the channel, may have been killed between its request and the answer. A second start
 * is out of turn, and its refusal marks the end of what is stale. */
static void discard_stale_answer(void) {
    int error = send_request(&(struct engine_request){.kind = ENGINE_START}, -1) < 0 ? -EPIPE : 0;
    while (error != -EPROTO && error != -EPIPE)
        error = receive_answer(-1, &(struct channel_answer){0});
}

int channel_ask(struct engine_request *request, int descriptor, int wanted_descriptors, struct channel_answer *answer) {
    static volatile bool is_asking;
    if (is_asking)
        discard_stale_answer();
    *answer = (struct channel_answer){0};
    is_asking = true;
    long sent = send_request(request, descriptor);
    int error = sent < 0 ? (int)sent : receive_answer(wanted_descriptors, answer);
    is_asking = false;
    return error;
}

bool channel_tell(enum engine_request_kind kind, int error, const char *format, ...) {
    struct engine_request request = {.kind = kind, .value = (uint64_t)error};
    va_list arguments;
    va_start(arguments, format);
    format_list(request.text, sizeof request.text, format, arguments);
    va_end(arguments);
    return send_request(&request, -1) >= 0;
}
