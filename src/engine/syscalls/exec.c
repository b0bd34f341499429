#include "engine/syscalls/exec.h"

#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/runtime/lock.h"
#include "engine/runtime/memory.h"
#include "engine/signals/signals.h"
#include "engine/syscalls/heritage.h"
#include "engine/syscalls/memory_limits.h"
#include "engine/syscalls/own_executable.h"
#include "engine/syscalls/syscalls.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>

enum { EXEC_CHANNEL, EXEC_ENGINE, EXEC_DESCRIPTORS };

/* The number of pointers before the NULL, or -EFAULT. */
static long count_strings(char *const *strings) {
    long count = 0;
    for (const char *string; strings; count++) {
        if (guarded_copy((void *)&string, (const void *)&strings[count], sizeof string))
            return -EFAULT;
        if (!string)
            break;
    }
    return count;
}

/* A hard limit that has been lowered stays so, and leaves the engine no room. So that is left to the next engine,
 * or else done last, and only for an exec that is likely to work. */
static long call_exec(const uint64_t arguments[6], enum hand_over limits) {
    struct thread *thread = current_thread();
    signals_hand_over(thread);
    counters_set_executing(true);
    if (!thread->context.interrupted)
        memory_limits_hand_over(thread->process->memory_limits, limits);
    long result = program_syscall(SYS_execveat, arguments);
    counters_set_executing(false);
    signals_take_back(thread);
    memory_limits_take_back();
    return result;
}

/* A script's interpreters and their options go in front, and its path takes the place of the first argument. */
static const char **put_arguments(const char **out, const struct executable *executable, const char *path,
                                  char *const *arguments, long count) {
    for (int depth = executable->script_count; depth-- > 0;) {
        *out++ = executable->scripts[depth].interpreter;
        if (executable->scripts[depth].option)
            *out++ = executable->scripts[depth].option;
    }
    if (executable->script_count)
        *out++ = path;
    for (long index = executable->script_count ? 1 : 0; index < count; index++)
        *out++ = arguments[index];
    *out++ = NULL;
    return out;
}

static long start_engine(const struct executable *executable, const char *path, char *const *arguments,
                         char *const *environment, const int *descriptors) {
    long argument_count = count_strings(arguments), variable_count = count_strings(environment);
    if (argument_count < 0 || variable_count < 0)
        return -EFAULT;
    struct thread *thread = current_thread();
    thread->exec_scratch_size = (size_t)(argument_count + variable_count + 2L * MOST_SCRIPTS + 4) * sizeof(char *);
    const char **new_arguments = memory_reserve(thread->exec_scratch_size, PROT_READ | PROT_WRITE);
    thread->exec_scratch = (void *)new_arguments;
    const char **new_environment = put_arguments(new_arguments, executable, path, arguments, argument_count);

    int heritage;
    long result = heritage_write(thread, &heritage);
    char variable[PATH_MAX + 96];
    format_text(variable, sizeof variable, ENGINE_VARIABLE "%d,%d,%d,%s", descriptors[EXEC_CHANNEL], executable->file,
                heritage, path);
    for (long index = 0; index < variable_count; index++)
        new_environment[index] = environment[index];
    new_environment[variable_count] = variable;

    LINUX(SYS_fcntl, descriptors[EXEC_CHANNEL], F_SETFD, 0);
    LINUX(SYS_fcntl, executable->file, F_SETFD, 0);
    result =
        result
            ?: call_exec((uint64_t[6]){(uint64_t)descriptors[EXEC_ENGINE], (uintptr_t) "", (uintptr_t)new_arguments,
                                       (uintptr_t)new_environment, AT_EMPTY_PATH, ENGINE_CALL_MARK},
                         HAND_OVER_SOFT);
    LINUX(SYS_close, heritage);
    memory_release(thread->exec_scratch, thread->exec_scratch_size);
    thread->exec_scratch = NULL;
    return result;
}

long exec_translated(const struct executable *executable, const char *path, char *const *arguments,
                     char *const *environment) {
    struct channel_answer answer;
    engine_lock();
    long result = channel_ask(&(struct engine_request){.kind = ENGINE_EXEC}, -1, EXEC_DESCRIPTORS, &answer);
    engine_unlock();
    if (result)
        return result;
    result = start_engine(executable, path, arguments, environment, answer.descriptors);
    for (int index = 0; index < EXEC_DESCRIPTORS; index++)
        LINUX(SYS_close, answer.descriptors[index]);
    return result;
}

/* Another tacho is starting its own engine, and two cannot share a process. */
static bool starts_an_engine(char *const *environment) {
    char start[sizeof ENGINE_VARIABLE - 1];
    long count = count_strings(environment);
    return count > 0 && syscall_read_string(start, sizeof start, (uintptr_t)environment[count - 1]) == -ENAMETOOLONG &&
           !memcmp(start, ENGINE_VARIABLE, sizeof start);
}

/* Whatever the engine cannot run goes to the kernel, which either runs it natively or gives the right errno. */
static long exec_natively(const struct executable *executable, const char *path, int error, uint64_t arguments[6]) {
    bool may_run = !executable->is_hopeless;
    bool is_surprise = may_run && !run_settings.executes_natively;
    if (is_surprise)
        channel_tell(ENGINE_NATIVE_EXEC, error, "%s ran natively and was not counted: %s", path, executable->problem);
    bool is_likely_to_work = may_run && !executable->is_plain_text && error != E2BIG;
    long result = call_exec(arguments, is_likely_to_work ? HAND_OVER_ALL : HAND_OVER_SOFT);
    if (is_surprise)
        channel_tell(ENGINE_NATIVE_EXEC_FAILED, 0, "%s", path);
    return result;
}

long handle_execveat(struct thread *thread, const uint64_t arguments[6]) {
    char given[PATH_MAX], path[PATH_MAX + 32];
    int error = syscall_read_string(given, sizeof given, arguments[1]), folder = (int)arguments[0];
    if (error)
        return error;
    if (folder == AT_FDCWD || given[0] == '/')
        format_text(path, sizeof path, "%s", given);
    else
        format_text(path, sizeof path, "/dev/fd/%d%s%s", folder, given[0] ? "/" : "", given);
    char link[EXECUTABLE_LINK_SIZE];
    const char *file = own_executable_substitute(given, link) ? link : given;
    char *const *environment = (char *const *)arguments[3];

    struct executable executable;
    if (executable_open(&executable, folder, file, (int)arguments[4])) {
        const char *obstacle = run_settings.executes_natively  ? "as was asked"
                               : thread->process->is_traced    ? "a debugger is tracing it"
                               : starts_an_engine(environment) ? "another tacho is counting it"
                                                               : NULL;
        long result = obstacle ? 0 : exec_translated(&executable, path, (char *const *)arguments[2], environment);
        LINUX(SYS_close, executable.file);
        if (result == SYSCALL_POSTPONED)
            return result;
        error = (int)-result;
        format_text(executable.problem, sizeof executable.problem, "%s", obstacle ?: "the engine could not start");
    }
    return exec_natively(
        &executable, path, error,
        (uint64_t[6]){arguments[0], (uintptr_t)file, arguments[2], arguments[3], arguments[4], ENGINE_CALL_MARK});
}

long handle_execve(struct thread *thread, const uint64_t arguments[6]) {
    return handle_execveat(thread, (uint64_t[6]){(uint64_t)AT_FDCWD, arguments[0], arguments[1], arguments[2]});
}
