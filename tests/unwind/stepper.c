/* Single-steps a program, keeps its true stack by watching calls and returns, and unwinds it at every instruction.
 * Usage: stepper copied|live|blocked PROGRAM ARGUMENT...
 * Prints a line for each outcome: its count, the quality, whether the frames are right, and the innermost function.
 * Only what follows the program's last `int3` is counted, if it has one. */
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "collect/sample/address_space.h"
#include "collect/sample/object_cache.h"
#include "collect/sample/stack_namer.h"
#include "unwind/memory.h"

enum { LONGEST_INSTRUCTION = 15, PAGE_MASK_OF_ADDRESS = 0xfff, USER_32_CODE_SEGMENT = 0x23 };

struct open_call {
    uint64_t resumes_at;
    uint64_t resumes_with_stack;
    uint64_t shown_at;
};

struct stepper {
    pid_t pid;
    const char *mode;
    struct user_regs_struct registers;
    ARRAY(struct open_call) calls;
    struct address_space *space;
    struct stack_namer *namer;
    struct profile *profile;
    struct interner outcomes;
    ARRAY(size_t) counts;
};

static unsigned word_size(const struct stepper *stepper) {
    return stepper->registers.cs == USER_32_CODE_SEGMENT ? 4 : 8;
}

static uint64_t top_of_stack(const struct stepper *stepper) {
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKDATA, stepper->pid, stepper->registers.rsp, 0);
    return word_size(stepper) == 4 ? (uint32_t)word : word;
}

static void follow(struct stepper *stepper, const struct user_regs_struct *before, bool has_entered_handler) {
    const struct user_regs_struct *now = &stepper->registers;
    uint64_t top = top_of_stack(stepper);
    if (has_entered_handler) {
        array_push(&stepper->calls, (struct open_call){before->rip, before->rsp, before->rip});
        array_push(&stepper->calls, (struct open_call){top, now->rsp + word_size(stepper), top});
    } else if (now->rsp == before->rsp - word_size(stepper) && top - before->rip - 1 < LONGEST_INSTRUCTION &&
               now->rip != top) {
        array_push(&stepper->calls, (struct open_call){top, before->rsp, top - 1});
    } else if (stepper->calls.count > 0) {
        /* A 32-bit function that returns a structure pops an argument too. */
        const struct open_call *call = &stepper->calls.items[stepper->calls.count - 1];
        stepper->calls.count -= now->rip == call->resumes_at && now->rsp - call->resumes_with_stack <= 16;
    }
}

/* Objects are loaded at whole pages, so the low bits of their addresses are the process's. */
static bool is_right(const struct stepper *stepper, const struct stack *stack) {
    size_t count = stack->frames.count - (stack->quality == STACK_CUT);
    if (count > stepper->calls.count + 1 || (stack->quality != STACK_CUT && count != stepper->calls.count + 1))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t truth = i ? stepper->calls.items[stepper->calls.count - i].shown_at : stepper->registers.rip;
        if ((truth ^ stack->frames.items[i].address) & PAGE_MASK_OF_ADDRESS)
            return false;
    }
    return true;
}

static void check(struct stepper *stepper) {
    static const char *const qualities[] = {"complete", "inferred", "guessed", "cut"};
    static uint8_t copy[32768];
    const struct user_regs_struct *r = &stepper->registers;
    struct thread_snapshot snapshot = {
        .tid = stepper->pid,
        .registers = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9, r->r10, r->r11,
                      r->r12, r->r13, r->r14, r->r15, r->rip},
        .known_registers = strcmp(stepper->mode, "blocked") == 0 ? 1U << DWARF_RSP | 1U << DWARF_RIP : ~0U,
        .stack = copy,
        .is_standing_still = strcmp(stepper->mode, "copied") != 0};
    if (!snapshot.is_standing_still)
        snapshot.stack_size = read_process_memory(stepper->pid, r->rsp, copy, sizeof copy);
    struct stack stack = {0};
    address_space_unwind(stepper->space, &snapshot, &stack);

    const struct profile *profile = stepper->profile;
    node_id node = stack_namer_add(stepper->namer, stepper->pid, stack.frames.items, stack.frames.count);
    function_id function = profile->locations.items[profile->nodes.items[node].location].function;
    CLEANUP_FREE char *outcome =
        must_asprintf("%s %s %s", qualities[stack.quality], is_right(stepper, &stack) ? "right" : "wrong",
                      profile_text(profile, profile->functions.items[function].name));
    uint32_t index = interner_add(&stepper->outcomes, outcome, strlen(outcome));
    array_resize(&stepper->counts, stepper->outcomes.entries.count);
    stepper->counts.items[index]++;
    array_deinit(&stack.frames);
}

static int step_to_end(struct stepper *stepper) {
    int status = 0;
    for (int signal = 0;;) {
        struct user_regs_struct before = stepper->registers;
        bool is_trap = (ptrace(PTRACE_PEEKTEXT, stepper->pid, before.rip, 0) & 0xff) == 0xcc;
        if (is_trap)
            array_deinit(&stepper->counts);
        ptrace(PTRACE_SINGLESTEP, stepper->pid, 0, signal);
        if (waitpid(stepper->pid, &status, 0) < 0 || !WIFSTOPPED(status))
            return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
        ptrace(PTRACE_GETREGS, stepper->pid, 0, &stepper->registers);
        follow(stepper, &before, signal != 0);
        signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;
        if (WSTOPSIG(status) != SIGTRAP && WSTOPSIG(status) != SIGCHLD && !signal)
            return EXIT_FAILURE;
        check(stepper);
    }
}

int main(int argc, char **argv) {
    if (argc < 3)
        return EXIT_FAILURE;
    struct stepper stepper = {.mode = argv[1], .pid = fork()};
    if (stepper.pid == 0) {
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(argv[2], argv + 2);
        _exit(EXIT_FAILURE);
    }
    waitpid(stepper.pid, NULL, 0);
    ptrace(PTRACE_SETOPTIONS, stepper.pid, 0, PTRACE_O_EXITKILL);
    ptrace(PTRACE_GETREGS, stepper.pid, 0, &stepper.registers);

    struct catalog catalog;
    catalog_init(&catalog);
    struct object_cache *cache = object_cache_create(&catalog);
    stepper.profile = profile_create();
    stepper.namer = stack_namer_create(&catalog, stepper.profile, NAMING_FULL);
    stepper.space = address_space_create(cache, stepper.pid);
    address_space_read_maps(stepper.space, true);
    int status = step_to_end(&stepper);
    for (uint32_t i = 0; i < stepper.counts.count; i++)
        if (stepper.counts.items[i])
            printf("%zu %s\n", stepper.counts.items[i], interner_text(&stepper.outcomes, i));

    address_space_destroy(stepper.space);
    stack_namer_destroy(stepper.namer);
    object_cache_destroy(cache);
    catalog_deinit(&catalog);
    profile_destroy(stepper.profile);
    interner_deinit(&stepper.outcomes);
    array_deinit(&stepper.counts);
    array_deinit(&stepper.calls);
    return status;
}
