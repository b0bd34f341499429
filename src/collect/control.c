/* A request is one packet, the verb's byte and then the label. So is the answer: an outcome byte and then a line. */
#include "collect/control.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/array.h"
#include "base/memory.h"

enum { MAX_LABEL = 1024, MAX_ANSWER = 65536, MAX_CLIENTS = 16, ANSWER_SECONDS = 30 };
enum { OUTCOME_DONE = '+', OUTCOME_FAILED = '-' };

struct control_server {
    int poller;
    ARRAY(int) listeners;
    int clients[MAX_CLIENTS]; /* that have yet to ask; -1 in a free slot */
    size_t next_slot;
};

struct address {
    struct sockaddr_un name;
    socklen_t size;
};

/* An abstract name, which goes with its socket. Containers may share a network, and so these names, but not pids. */
static struct address address_of(pid_t pid) {
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    struct address address = {.name.sun_family = AF_UNIX};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1, "tacho/%llu/%d",
                          (unsigned long long)pids.st_ino, pid);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

static uid_t peer_user(int fd) {
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.uid;
}

static bool watch(const struct control_server *server, int fd) {
    return epoll_ctl(server->poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}) == 0;
}

static void listen_as(struct control_server *server, pid_t pid) {
    struct address address = address_of(pid);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address.name, address.size) == 0 && listen(fd, MAX_CLIENTS) == 0 &&
        watch(server, fd))
        array_push(&server->listeners, fd);
    else
        cleanup_close(&fd);
}

struct control_server *control_server_create(const pid_t *pids, size_t count) {
    struct control_server *server = must_malloc(sizeof *server);
    *server =
        (struct control_server){.poller = epoll_create1(EPOLL_CLOEXEC), .clients = {[0 ... MAX_CLIENTS - 1] = -1}};
    listen_as(server, getpid());
    for (size_t i = 0; i < count; i++)
        listen_as(server, pids[i]);
    return server;
}

void control_server_destroy(struct control_server *server) {
    if (!server)
        return;
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        cleanup_close(&server->clients[i]);
    array_for_each (listener, &server->listeners)
        close(*listener);
    array_deinit(&server->listeners);
    cleanup_close(&server->poller);
    free(server);
}

int control_server_fd(const struct control_server *server) {
    return server->poller;
}

/* Slots are taken in turn, so a client that never asks is dropped in the end. */
static void admit(struct control_server *server, int listener) {
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    uid_t user = peer_user(fd);
    if ((user != geteuid() && user != 0) || !watch(server, fd)) {
        close(fd);
        return;
    }
    int *slot = &server->clients[server->next_slot++ % MAX_CLIENTS];
    cleanup_close(slot);
    *slot = fd;
}

static void send_packet(int fd, char first_byte, const char *text) {
    struct iovec parts[] = {{&first_byte, 1}, {(char *)text, strnlen(text, MAX_ANSWER)}};
    sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = LENGTH_OF(parts)}, MSG_NOSIGNAL);
}

static void serve(int fd, control_handler *handler, void *context) {
    char request[1 + MAX_LABEL + 1] = "";
    if (recv(fd, request, sizeof request - 1, 0) <= 0)
        return;
    unsigned char verb = (unsigned char)request[0];
    CLEANUP_FREE char *answer = NULL;
    CLEANUP_ERROR struct error *error = verb < CONTROL_VERBS
                                            ? handler(context, verb, request + 1, &answer)
                                            : error_create("the run's tacho is too old for this request");
    send_packet(fd, error ? OUTCOME_FAILED : OUTCOME_DONE, error ? error->message : answer ?: "");
}

static int *find_client(struct control_server *server, int fd) {
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (server->clients[i] == fd)
            return &server->clients[i];
    return NULL;
}

void control_server_attend(struct control_server *server, control_handler *handler, void *context) {
    struct epoll_event event;
    /* Bounded, so that no stream of clients keeps the collector from its samples. */
    for (int turn = 0; turn < MAX_CLIENTS && epoll_wait(server->poller, &event, 1, 0) == 1; turn++) {
        int *client = find_client(server, event.data.fd);
        if (!client) {
            admit(server, event.data.fd);
            continue;
        }
        /* One that gave up waiting has told its user that nothing was done. */
        if (!(event.events & EPOLLHUP))
            serve(*client, handler, context);
        close(*client);
        *client = -1;
    }
}

static bool is_owned_by(pid_t pid, uid_t user) {
    CLEANUP_FREE char *path = must_asprintf("/proc/%d", pid);
    struct stat process;
    return stat(path, &process) == 0 && process.st_uid == user;
}

/* Anyone may take an abstract name, so root believes only root and the process's owner. */
static struct error *check_server(int fd, pid_t pid) {
    uid_t user = peer_user(fd);
    if (user == geteuid())
        return NULL;
    if (geteuid() != 0)
        return error_create("the run of process %d belongs to user %u: ask as that user, or as root", pid, user);
    if (is_owned_by(pid, user))
        return NULL;
    return error_create("user %u answers for process %d, but does not own it: give tacho's own pid", user, pid);
}

static struct error *explain_silence(pid_t pid, int errnum) {
    if (errnum == EAGAIN)
        return error_create("no answer for process %d in %d s: if its tacho is stopped, continue it", pid,
                            ANSWER_SECONDS);
    if (errnum != ECONNREFUSED)
        return error_from_errno(errnum, "the run of process %d ended without an answer", pid);
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return error_create("there is no process %d: give the pid of a running tacho, or of its program", pid);
    return error_create("no run answers for process %d: give the pid of a running tacho, or of its program, from the "
                        "same container",
                        pid);
}

struct error *control_send(pid_t pid, enum control_verb verb, const char *label, char **answer) {
    if (strlen(label) > MAX_LABEL)
        return error_create("a label may have at most %d bytes", MAX_LABEL);
    CLEANUP_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_from_errno(errno, "cannot make a socket");
    struct timeval patience = {.tv_sec = ANSWER_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct address address = address_of(pid);
    if (connect(fd, (struct sockaddr *)&address.name, address.size) != 0)
        return explain_silence(pid, errno);
    TRY(check_server(fd, pid));

    send_packet(fd, (char)verb, label);
    char packet[1 + MAX_ANSWER + 1] = "";
    ssize_t size = TEMP_FAILURE_RETRY(recv(fd, packet, sizeof packet - 1, 0));
    if (size <= 0)
        return explain_silence(pid, size ? errno : ECONNRESET);
    if (packet[0] != OUTCOME_DONE)
        return error_create("%s", packet + 1);
    *answer = must_asprintf("%s%s", packet + 1, size > MAX_ANSWER ? "...\n(the rest is left out)\n" : "");
    return NULL;
}

static int compare_pids(const void *left, const void *right) {
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

control_pids control_list(void) {
    control_pids pids = {0};
    CLEANUP_FCLOSE FILE *sockets = fopen("/proc/net/unix", "re");
    CLEANUP_FREE char *line = NULL;
    for (size_t size = 0; sockets && getline(&line, &size, sockets) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strchr(line, '@'), *slash = strrchr(line, '/');
        pid_t pid = slash ? (pid_t)strtol(slash + 1, NULL, 10) : 0;
        struct address address = address_of(pid);
        if (name && strcmp(name + 1, address.name.sun_path + 1) == 0 && is_owned_by(pid, geteuid()))
            array_push(&pids, pid);
    }
    array_sort(&pids, compare_pids);
    return pids;
}
