/* Snapshots of this very process, whose true stacks backtrace() gives, and the names of frames that have no file. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <execinfo.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>

#include "base/memory.h"
#include "collect/sample/address_space.h"
#include "collect/sample/object_cache.h"
#include "collect/sample/stack_namer.h"
#include "resolve/kernel_symbols.h"
#include "unwind/unwinder.h"

/* The sanitizer would move arrays off the stack. */
#define PLAIN_FRAME __attribute__((noinline, no_sanitize("address")))

enum { PAGE = 4096 };

static struct catalog catalog;
static struct object_cache *cache;
static struct address_space *space;
static struct profile *profile;
static struct stack_namer *namer;
static struct stack stack;
static struct thread_snapshot snapshot;
static void *truth[2 * MAX_STACK_DEPTH];
static size_t true_depth;

static int set_up(void **state) {
    (void)state;
    catalog_init(&catalog);
    cache = object_cache_create(&catalog);
    space = address_space_create(cache, getpid());
    address_space_read_maps(space, false);
    profile = profile_create();
    namer = stack_namer_create(&catalog, profile, NAMING_FULL);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    array_deinit(&stack.frames);
    stack_namer_destroy(namer);
    address_space_destroy(space);
    object_cache_destroy(cache);
    catalog_deinit(&catalog);
    profile_destroy(profile);
    return 0;
}

static void unwind_snapshot(void) {
    stack.frames.count = 0;
    address_space_unwind(space, &snapshot, &stack);
}

PLAIN_FRAME static void sample_here(void) {
    static uint8_t copy[8192];
    static ucontext_t context;
    true_depth = (size_t)backtrace(truth, LENGTH_OF(truth));
    getcontext(&context);
    const greg_t *saved = context.uc_mcontext.gregs;
    snapshot = (struct thread_snapshot){
        .tid = getpid(),
        .registers = {[DWARF_RBP] = saved[REG_RBP], [DWARF_RSP] = saved[REG_RSP], [DWARF_RIP] = saved[REG_RIP]},
        .known_registers = 1U << DWARF_RBP | 1U << DWARF_RSP | 1U << DWARF_RIP,
        .stack = copy,
        .stack_size = read_process_memory(getpid(), saved[REG_RSP], copy, sizeof copy)};
    unwind_snapshot();
    __asm__ volatile("");
}

PLAIN_FRAME static void descend(size_t depth, size_t frame_size) {
    char frame[frame_size];
    if (depth > 1)
        descend(depth - 1, frame_size);
    else
        sample_here();
    __asm__ volatile("" : : "r"(frame) : "memory");
}

/* From the outside in, since a sanitizer adds a frame of its own to backtrace's. */
static void assert_true_stack(size_t least_depth) {
    assert_in_range(stack.frames.count, least_depth, true_depth);
    assert_in_range(true_depth - stack.frames.count, 0, 1);
    for (size_t i = 1; i < stack.frames.count; i++)
        assert_int_equal((stack.frames.items[stack.frames.count - i].address + 1) % PAGE,
                         (uintptr_t)truth[true_depth - i] % PAGE);
}

static const char *name_of(struct stack_frame frame) {
    node_id node = stack_namer_add(namer, getpid(), &frame, 1);
    function_id function = profile->locations.items[profile->nodes.items[node].location].function;
    return profile_text(profile, profile->functions.items[function].name);
}

static void assert_cut(void) {
    assert_int_equal(stack.quality, STACK_CUT);
    assert_string_equal(name_of(stack.frames.items[stack.frames.count - 1]), "[cut stack]");
}

static void frames_beyond_the_copy_are_inferred(void **state) {
    (void)state;
    const size_t shapes[][2] = {{500, 1024}, {3, 1 << 20}, {20000, 16}};
    for (size_t i = 0; i < LENGTH_OF(shapes); i++) {
        descend(shapes[i][0], shapes[i][1]);
        assert_int_equal(stack.quality, STACK_INFERRED);
        assert_true_stack(shapes[i][0]);
    }
}

static void depth_is_limited(void **state) {
    (void)state;
    descend(MAX_STACK_DEPTH, 16);
    assert_cut();
    assert_int_equal(stack.frames.count, MAX_STACK_DEPTH + 1);
}

static void overwritten_outer_frames_come_from_the_last_stack(void **state) {
    (void)state;
    descend(3, 1 << 20);
    /* The frames have returned, and are wiped. */
    explicit_bzero(__builtin_alloca(3 << 20), 3 << 20);
    unwind_snapshot();
    assert_int_equal(stack.quality, STACK_INFERRED);
    assert_true_stack(3);

    snapshot.tid = INT_MAX;
    unwind_snapshot();
    assert_cut();
    assert_int_equal(stack.frames.count, 3);
}

static void outer_frames_come_from_an_earlier_stack_too(void **state) {
    (void)state;
    static uint8_t copy[2 * PAGE];
    descend(3, 1 << 20);
    struct thread_snapshot earlier = snapshot;
    earlier.stack = memcpy(copy, snapshot.stack, snapshot.stack_size);
    size_t depth = stack.frames.count;
    descend(5, 1 << 16);
    explicit_bzero(__builtin_alloca(3 << 20), 3 << 20);
    snapshot = earlier;
    unwind_snapshot();
    assert_int_equal(stack.quality, STACK_INFERRED);
    assert_int_equal(stack.frames.count, depth);
}

static void a_return_address_must_follow_a_call(void **state) {
    (void)state;
    /* At a function's first byte, the return address is on top. This one is in _start, which would be a root. */
    descend(1, 16);
    uint64_t words[] = {(uintptr_t)truth[true_depth - 1]};
    snapshot = (struct thread_snapshot){.tid = INT_MAX,
                                        .registers = {[DWARF_RSP] = PAGE, [DWARF_RIP] = (uintptr_t)descend},
                                        .known_registers = ~0U,
                                        .stack = (const uint8_t *)words,
                                        .stack_size = sizeof words};
    unwind_snapshot();
    assert_int_equal(stack.quality, STACK_COMPLETE);
    words[0]--;
    unwind_snapshot();
    assert_cut();
}

static void a_thread_that_comes_out_of_exec_is_at_its_root(void **state) {
    (void)state;
    snapshot = (struct thread_snapshot){
        .tid = getpid(), .registers[DWARF_RIP] = getauxval(AT_ENTRY), .known_registers = ~0U, .is_in_syscall = true};
    unwind_snapshot();
    assert_int_equal(stack.quality, STACK_COMPLETE);
    assert_string_equal(name_of(stack.frames.items[0]), "_start");
}

static void a_replaced_file_is_not_taken_for_the_mapped_one(void **state) {
    (void)state;
    char path[PATH_MAX] = "";
    struct stat status = {0};
    assert_true(readlink("/proc/self/exe", path, sizeof path - 1) > 0 && stat(path, &status) == 0);
    address_space_map(space, &(struct mapping){PAGE, 2 * PAGE, 0, status.st_ino + 1, path});
    snapshot = (struct thread_snapshot){.tid = INT_MAX, .registers[DWARF_RIP] = PAGE, .known_registers = ~0U};
    unwind_snapshot();
    assert_cut();
    assert_string_equal(name_of(stack.frames.items[0]), "unwind_snapshots [unreadable]");
    assert_int_equal(profile->warnings.count, 1);
}

static void append_to(const char *path, const char *text) {
    CLEANUP_FCLOSE FILE *file = fopen(path, "a");
    assert_true(file && fputs(text, file) >= 0);
}

static const char *generated_name(uint64_t address) {
    return name_of((struct stack_frame){address, CATALOG_ANONYMOUS});
}

static void perf_map_is_followed_as_it_grows(void **state) {
    (void)state;
    CLEANUP_FREE char *path = must_asprintf("/tmp/perf-%d.map", getpid());
    unlink(path);
    assert_string_equal(generated_name(0x1000), "[generated code]");
    append_to(path, "1000 100 old one\r\n\njunk\n2000 ffffffffffffffff wraps\n0x3000 0x10 ha");
    assert_string_equal(generated_name(0x1050), "old one");
    append_to(path, "lf\n1040 20 new\n");
    assert_string_equal(generated_name(0x1050), "new");
    assert_string_equal(generated_name(0x103f), "old one");
    assert_string_equal(generated_name(0x1060), "old one");
    assert_string_equal(generated_name(0x1100), "[generated code]");
    assert_string_equal(generated_name(0x2000), "[generated code]");
    assert_string_equal(generated_name(0x3000), "half");
    /* Only root can give a file away. */
    stack_namer_forget_process(namer, getpid());
    if (chown(path, geteuid() + 1, -1) == 0)
        assert_string_equal(generated_name(0x1050), "[generated code]");
    unlink(path);
}

static void kernel_symbols_end_at_the_next(void **state) {
    (void)state;
    CLEANUP_CLOSE int fd = memfd_create("symbols", 0);
    CLEANUP_FREE char *path = must_asprintf("/proc/self/fd/%d", fd);
    append_to(path, "0000000000000000 T hidden\nffffffffc0000000 t in_module\t[ext4]\nffffffff81000000 T _text\n"
                    "ffffffff81000000 T first\nffffffff81000040 t second\nffffffff81000080 D data\n");
    struct kernel_symbols *symbols = kernel_symbols_read(path);
    struct plain_symbol symbol = {0};
    assert_true(kernel_symbols_find(symbols, 0xffffffff8100003f, &symbol));
    assert_string_equal(symbol.name, "first");
    assert_int_equal(symbol.size, 0x40);
    assert_true(kernel_symbols_find(symbols, 0xffffffffc0000010, &symbol));
    assert_string_equal(symbol.name, "in_module");
    assert_false(kernel_symbols_find(symbols, 0x10, &symbol));
    assert_false(kernel_symbols_find(symbols, 0xffffffffa0000000, &symbol));
    kernel_symbols_destroy(symbols);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(frames_beyond_the_copy_are_inferred),
        TEST(depth_is_limited),
        TEST(overwritten_outer_frames_come_from_the_last_stack),
        TEST(outer_frames_come_from_an_earlier_stack_too),
        TEST(a_return_address_must_follow_a_call),
        TEST(a_thread_that_comes_out_of_exec_is_at_its_root),
        TEST(a_replaced_file_is_not_taken_for_the_mapped_one),
        TEST(perf_map_is_followed_as_it_grows),
        TEST(kernel_symbols_end_at_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
