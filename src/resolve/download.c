#include "resolve/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

enum { MOST_AT_ONCE = 8 };

struct download {
    enum download_kind kind;
    char *build_id;
    char *source;
    pthread_t thread;
    bool has_ended;
    char *path; /* NULL if it failed */
    int errnum;
    atomic_bool is_cancelled;
};

/* The library brings in libcurl and thirty more, so it is loaded only when there are servers. */
static struct {
    bool is_loaded;
    __typeof__(debuginfod_begin) *begin;
    __typeof__(debuginfod_end) *end;
    __typeof__(debuginfod_set_progressfn) *set_progressfn;
    __typeof__(debuginfod_set_user_data) *set_user_data;
    __typeof__(debuginfod_get_user_data) *get_user_data;
    __typeof__(debuginfod_find_debuginfo) *find_debuginfo;
    __typeof__(debuginfod_find_executable) *find_executable;
    __typeof__(debuginfod_find_source) *find_source;
} library;

static sem_t free_slots;
static atomic_bool has_given_up;
static _Atomic int64_t allowances[] = {[WAITER_PROGRAM] = 250 * MILLISECOND, [WAITER_PROFILE] = 20 * SECOND};

void downloads_take_their_time(void) {
    allowances[WAITER_PROGRAM] = allowances[WAITER_PROFILE] = INT64_MAX / 2;
}

static void load_library(void) {
#define FIND(name) ((library.name = dlsym(handle, "debuginfod_" #name)) != NULL)
    void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
    library.is_loaded = handle && FIND(begin) && FIND(end) && FIND(set_progressfn) && FIND(set_user_data) &&
                        FIND(get_user_data) && FIND(find_debuginfo) && FIND(find_executable) && FIND(find_source);
#undef FIND
    sem_init(&free_slots, 0, MOST_AT_ONCE);
}

static int should_stop(debuginfod_client *client, long done, long size) {
    (void)done, (void)size;
    const struct download *download = library.get_user_data(client);
    return download->is_cancelled || has_given_up;
}

/* A descriptor, or a negative errno. */
static int query(struct download *download) {
    debuginfod_client *client = library.begin();
    if (!client)
        return -ENOMEM;
    library.set_user_data(client, download);
    library.set_progressfn(client, should_stop);
    const unsigned char *id = (const unsigned char *)download->build_id;
    int result = download->kind == DOWNLOAD_SOURCE
                     ? library.find_source(client, id, 0, download->source, &download->path)
                 : download->kind == DOWNLOAD_EXECUTABLE ? library.find_executable(client, id, 0, &download->path)
                                                         : library.find_debuginfo(client, id, 0, &download->path);
    library.end(client);
    return result;
}

static void *work(void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct download *download = argument;
    pthread_once(&once, load_library);
    sem_wait(&free_slots);
    CLEANUP_CLOSE int fd = !library.is_loaded ? -ELIBACC : download->is_cancelled ? -ECANCELED : query(download);
    sem_post(&free_slots);
    /* The library reports a download that was stopped as a file that is not there. */
    download->errnum = fd >= 0 ? 0 : has_given_up ? ETIMEDOUT : -fd;
    return NULL;
}

struct download *download_start(enum download_kind kind, const char *build_id, const char *source) {
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR) ?: "";
    /* An id from a profile becomes part of a URL and of a path in the cache. */
    if (!servers[strspn(servers, " ")] || !*build_id || build_id[strspn(build_id, "0123456789abcdef")])
        return NULL;
    struct download *download = must_calloc(1, sizeof *download);
    download->kind = kind;
    download->build_id = must_strdup(build_id);
    download->source = source ? must_strdup(source) : NULL;

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int errnum = pthread_create(&download->thread, NULL, work, download);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (errnum) {
        download->errnum = errnum;
        download->has_ended = true;
    }
    return download;
}

void download_destroy(struct download *download) {
    if (!download)
        return;
    download->is_cancelled = true;
    if (!download->has_ended)
        pthread_join(download->thread, NULL);
    free(download->build_id);
    free(download->source);
    free(download->path);
    free(download);
}

bool download_wait(struct download *download, enum waiter waiter) {
    if (download->has_ended)
        return true;
    int64_t start = monotonic_now();
    int64_t allowance = allowances[waiter];
    struct timespec deadline = timespec_of(start + (allowance > 0 ? allowance : 0));
    download->has_ended = pthread_clockjoin_np(download->thread, NULL, CLOCK_MONOTONIC, &deadline) == 0;
    allowances[waiter] -= monotonic_now() - start;
    return download->has_ended;
}

struct error *download_finish(struct download *download, const char **path) {
    if (!download_wait(download, WAITER_PROFILE)) {
        has_given_up = true;
        return error_from_errno(ETIMEDOUT, "debuginfod");
    }
    if (download->errnum == ELIBACC)
        return error_from_errno(ELIBACC, "debuginfod: " DEBUGINFOD_SONAME);
    if (download->errnum)
        return error_from_errno(download->errnum, "debuginfod");
    *path = download->path;
    return NULL;
}
