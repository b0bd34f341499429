#include "collect/exact/engine_files.h"

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/resource.h>

#include "base/array.h"
#include "base/memory.h"
#include "engine/shared.h"

/* Beside tacho in a build folder, or where it is installed. */
static struct error *open_engine(int *fd) {
    CLEANUP_FREE char *program = realpath("/proc/self/exe", NULL);
    if (!program)
        return error_from_errno(errno, "cannot find tacho's own folder through /proc/self/exe");
    const char *folder = dirname(program);
    CLEANUP_FREE char *built = must_asprintf("%s/tacho-engine", folder);
    CLEANUP_FREE char *installed = must_asprintf("%s/../libexec/tacho/tacho-engine", folder);
    *fd = open(access(built, F_OK) == 0 ? built : installed, O_RDONLY | O_CLOEXEC);
    return *fd < 0 ? error_from_errno(errno, "cannot open the engine, %s", installed) : NULL;
}

/* The engine gets the copy that the dynamic linker chose for tacho. */
static struct error *open_decoder(int *fd) {
    Dl_info library;
    if (!dladdr((const void *)ZydisGetVersion, &library))
        return error_create("cannot find the Zydis library");
    *fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
    return *fd < 0 ? error_from_errno(errno, "cannot open %s", library.dli_fname) : NULL;
}

struct error *engine_files_init(struct engine_files *files) {
    *files = (struct engine_files){.engine = -1, .decoder = -1};
    TRY(open_engine(&files->engine));
    return open_decoder(&files->decoder);
}

void engine_files_deinit(struct engine_files *files) {
    cleanup_close(&files->engine);
    cleanup_close(&files->decoder);
}

static uint64_t file_size_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    return limit.rlim_max;
}

struct error *check_engine_limits(void) {
    if (engine_log_size(ENGINE_LEAST_CAPACITY) <= file_size_limit())
        return NULL;
    return error_from_errno(EFBIG, "the file size limit (ulimit -f) must be at least %" PRIu64 " KiB, for the counters",
                            engine_log_size(ENGINE_LEAST_CAPACITY) / 1024 + 1);
}

uint64_t choose_engine_capacity(uint64_t program_limit, bool simulates) {
    /* Most of a limited address space is left to the program, and to its threads' counters. */
    enum { ADDRESS_SPACE_SHARE = 8 };
    struct rlimit own;
    getrlimit(RLIMIT_AS, &own);
    uint64_t limit = own.rlim_cur < program_limit ? own.rlim_cur : program_limit;
    uint64_t capacity = simulates ? ENGINE_SIMULATING_CAPACITY : ENGINE_FULL_CAPACITY;
    while (capacity > ENGINE_LEAST_CAPACITY && (capacity * ENGINE_BYTES_PER_CAPACITY > limit / ADDRESS_SPACE_SHARE ||
                                                engine_log_size(capacity) > file_size_limit()))
        capacity /= 2;
    return capacity;
}

void exec_engine(const struct engine_files *files, int channel, const char *path, char *const *arguments) {
    CLEANUP_FREE char *setting = must_asprintf(ENGINE_VARIABLE "%d,-1,-1,%s", channel, path);
    CLEANUP_ARRAY ARRAY(char *) environment = {0};
    for (char **variable = environ; *variable; variable++)
        array_push(&environment, *variable);
    array_push(&environment, setting);
    array_push(&environment, NULL);
    fcntl(channel, F_SETFD, 0);
    fexecve(files->engine, arguments, environment.items);
}
