/* The engine's entry. It is executed with the program's own arguments and environment, and becomes that program. */
#include "engine/cache/blocks.h"
#include "engine/cache/code.h"
#include "engine/cache/lookup.h"
#include "engine/calls/shadow_stack.h"
#include "engine/channel.h"
#include "engine/counters.h"
#include "engine/loader/fixed_stack.h"
#include "engine/loader/library.h"
#include "engine/loader/program.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/format.h"
#include "engine/runtime/linux.h"
#include "engine/signals/signals.h"
#include "engine/simulate/state.h"
#include "engine/syscalls/exec.h"
#include "engine/syscalls/heritage.h"
#include "engine/syscalls/memory_limits.h"
#include "engine/translate/decode_x86_64.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

_Noreturn void engine_start(uintptr_t *stack_start);

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

/* The first command goes through the same exec as its children, but is refused where they would run natively. */
static _Noreturn void launch(const struct initial_stack *stack, const char *path) {
    static struct executable executable;
    bool can_run = executable_open(&executable, AT_FDCWD, path, 0);
    if (!can_run && executable.is_plain_text) {
        can_run = executable_open(&executable, AT_FDCWD, "/bin/sh", 0);
        executable.scripts[executable.script_count++] = (struct script){.interpreter = "/bin/sh"};
    }
    if (can_run)
        engine_fail((int)-exec_translated(&executable, path, stack->arguments, stack->environment), "cannot start %s",
                    path);
    channel_tell(ENGINE_CANNOT_RUN, executable.error, "cannot run %s: %s", path, executable.problem);
    bool is_missing = LINUX(SYS_access, path, F_OK) == -ENOENT;
    for (;;)
        LINUX(SYS_exit_group, is_missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void join_supervisor(const struct initial_stack *stack) {
    enum { LOG, DECODER, DESCRIPTORS };
    struct engine_request request = {.kind = ENGINE_START, .value = memory_limits_lowest()};
    size_t length = 0;
    for (char **argument = stack->arguments; *argument; argument++)
        length +=
            format_text(request.text + length, sizeof request.text - length, "%s%s", length ? " " : "", *argument);
    struct channel_answer answer;
    int error = channel_ask(&request, -1, DESCRIPTORS, &answer);
    /* The supervisor ended during the exec: a child that outlives it runs natively. */
    if (error == -EPIPE || error == -ECONNRESET)
        return;
    if (error)
        engine_fail(-error, "the engine cannot get memory for its counts");
    counters_init(answer.reply.value, answer.descriptors[LOG]);
    library_prepare_calls(initial_stack_get(stack, AT_HWCAP2));
    decoder_init(answer.descriptors[DECODER]);
}

static _Noreturn void run_natively(const struct initial_stack *stack, int program_file) {
    LINUX(SYS_fcntl, program_file, F_SETFD, FD_CLOEXEC);
    long error = LINUX(SYS_execveat, program_file, "", stack->arguments, stack->environment, AT_EMPTY_PATH);
    engine_fail((int)-error, "cannot start %s", stack->arguments[0]);
}

static _Noreturn void run_translated(const struct initial_stack *stack, int program_file) {
    struct rlimit stack_limit = {0};
    LINUX(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &stack_limit);
    simulation_init();
    blocks_init(counters_capacity());
    edges_init(counters_capacity());
    lookup_init(counters_capacity());
    struct thread *thread = thread_create(stack_limit.rlim_cur);
    if (!thread)
        engine_fail(ENOMEM, "the engine cannot reserve memory");
    thread->heritage = current_thread()->heritage;
    code_init(counters_capacity());

    signals_install_fault_handlers(thread->process);
    thread->pc = program_load(program_file, stack);
    thread->context.registers[RSP] = (uintptr_t)stack->start;
    thread->context.rflags = RFLAGS_INITIAL;
    shadow_stack_begin(thread);
    signals_block_all(thread, &thread->signals.interrupted_mask);
    thread_begin(thread);
}

void engine_start(uintptr_t *stack_start) {
    library_relocate_engine();
    thread_bootstrap();
    struct initial_stack stack = initial_stack_parse(stack_start);
    const char *setting = initial_stack_last_variable(&stack);
    if (!setting || strncmp(setting, ENGINE_VARIABLE, strlen(ENGINE_VARIABLE)) != 0)
        engine_fail(0, "this is the engine of 'tacho count', and does not run by itself");
    setting += strlen(ENGINE_VARIABLE);
    channel_adopt(parse_integer(&setting));
    setting++;
    int program_file = parse_integer(&setting);
    setting++;
    int heritage_file = parse_integer(&setting);
    initial_stack_remove_last_variable(&stack, setting + 1);
    signals_init(current_process());

    if (program_file < 0)
        launch(&stack, (const char *)initial_stack_get(&stack, AT_EXECFN));
    join_supervisor(&stack);
    heritage_read(current_thread(), heritage_file);
    if (!counters_capacity())
        run_natively(&stack, program_file);
    if (run_settings.is_repeatable)
        stack = fixed_stack_create(current_thread(), &stack);
    run_translated(&stack, program_file);
}
