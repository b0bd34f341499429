/* Code that a program writes for itself, in each of the ways that just-in-time compilers do. */
#include "scenario.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, VERSIONS = 200, ANY_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC };

typedef int function(void *);

static unsigned char *map(int protection, int flags, int file) {
    unsigned char *page = mmap(NULL, PAGE, protection, flags, file, 0);
    CHECK(page != MAP_FAILED);
    return page;
}

/* mov eax, value;  ret */
static void write_constant(unsigned char *code, int value) {
    code[0] = 0xb8;
    memcpy(code + 1, &value, sizeof value);
    code[5] = 0xc3;
}

KEEP static int call(unsigned char *code, void *argument) {
    int result = ((function *)(uintptr_t)code)(argument);
    NO_TAIL_CALL();
    return result;
}

static void rewrite_through(unsigned char *writable, unsigned char *executable) {
    for (int version = 0; version < VERSIONS; version++) {
        write_constant(writable, version);
        CHECK(call(executable, NULL) == version);
    }
}

static void writable(void) {
    unsigned char *page = map(ANY_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    rewrite_through(page, page);
}

static void doubly_mapped(void) {
    int file = memfd_create("code", 0);
    CHECK(ftruncate(file, PAGE) == 0);
    rewrite_through(map(PROT_READ | PROT_WRITE, MAP_SHARED, file), map(PROT_READ | PROT_EXEC, MAP_SHARED, file));
}

static void write_or_execute(void) {
    unsigned char *page = map(PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (int version = 0; version < VERSIONS; version++) {
        CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
        write_constant(page, version);
        CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
        CHECK(call(page, NULL) == version);
    }
}

static void filled_by_a_system_call(void) {
    unsigned char *page = map(ANY_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1), code[6];
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int version = 0; version < VERSIONS; version++) {
        write_constant(code, version);
        CHECK(write(ends[1], code, sizeof code) == sizeof code && read(ends[0], page, sizeof code) == sizeof code);
        CHECK(call(page, NULL) == version);
    }
}

/* inc dword [rdi];  mov eax, 0;  ret, where rdi points at that 0. */
static void next_instruction(void) {
    unsigned char *page = map(ANY_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memcpy(page, (unsigned char[]){0xff, 0x07}, 2);
    write_constant(page + 2, 0);
    for (int version = 1; version <= VERSIONS; version++)
        CHECK(call(page, page + 3) == version);
}

static void *let_out(void *code) {
    usleep(20000);
    __atomic_store_n((unsigned char *)code + 1, 0, __ATOMIC_RELEASE);
    return NULL;
}

/* A jump to itself, until another thread makes it a jump to the next instruction. */
static void patched_while_running(void) {
    unsigned char *page = map(ANY_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memcpy(page, (unsigned char[]){0xeb, 0xfe}, 2);
    write_constant(page + 2, 7);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, let_out, page) == 0);
    CHECK(call(page, NULL) == 7 && pthread_join(thread, NULL) == 0);
}

enum { FUNCTIONS = 256, FUNCTION_SIZE = PAGE / FUNCTIONS, PATCHES = 1200 };

/* One function of many is patched again and again, and all of them run each time. */
static unsigned char *patch_one_of_many(int writing, int running) {
    unsigned char *page = map(writing, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (size_t index = 0; index < FUNCTIONS; index++)
        write_constant(page + index * FUNCTION_SIZE, (int)index);
    for (int version = 0; version < PATCHES; version++) {
        CHECK(mprotect(page, PAGE, writing) == 0);
        write_constant(page, version);
        CHECK(mprotect(page, PAGE, running) == 0);
        for (size_t index = 0; index < FUNCTIONS; index++)
            CHECK(call(page + index * FUNCTION_SIZE, NULL) == (index ? (int)index : version));
    }
    return page;
}

static void patched_in_place(void) {
    patch_one_of_many(ANY_ACCESS, ANY_ACCESS);
}

static sigjmp_buf after_fault;

static void leave_fault(int number) {
    siglongjmp(after_fault, number);
}

static void patched_between_flips(void) {
    unsigned char *page = patch_one_of_many(PROT_READ | PROT_WRITE, PROT_READ | PROT_EXEC);
    CHECK(signal(SIGSEGV, leave_fault) != SIG_ERR && mprotect(page, PAGE, PROT_READ) == 0);
    if (!sigsetjmp(after_fault, 1)) {
        call(page + FUNCTION_SIZE, NULL);
        CHECK(!"code that is not executable faults");
    }
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0 && call(page + FUNCTION_SIZE, NULL) == 1);
}

/* Prints the code's address first. */
static void run_after_work(const char *code) {
    unsigned char *page = map(ANY_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memcpy(page, code, strlen(code) + 1);
    printf("%p", (void *)page);
    fflush(stdout);
    spin(1000);
    call(page, &(uint32_t[]){0, 0x23});
}

/* mov gs, eax */
static void loads_gs(void) {
    run_after_work("\x8e\xe8\xc3");
}

/* jmp far [rdi] */
static void enters_32_bit_mode(void) {
    run_after_work("\xff\x2f");
}

SCENARIO_MAIN(SCENARIO(patched_in_place), SCENARIO(patched_between_flips), SCENARIO(loads_gs),
              SCENARIO(enters_32_bit_mode), SCENARIO(writable), SCENARIO(doubly_mapped), SCENARIO(write_or_execute),
              SCENARIO(filled_by_a_system_call), SCENARIO(next_instruction), SCENARIO(patched_while_running))
