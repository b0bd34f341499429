#include "engine/loader/program.h"

#include "engine/cache/regions.h"
#include "engine/loader/elf_file.h"
#include "engine/runtime/failure.h"
#include "engine/runtime/linux.h"
#include "engine/syscalls/descriptors.h"
#include "engine/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static void load(struct elf_file *elf, int file, const char *path) {
    const char *problem = elf_read(elf, file);
    if (problem)
        engine_fail(0, "cannot load %s: it is %s", path, problem);
    int error = elf_map(elf);
    if (error)
        engine_fail(-error, "cannot map %s into memory", path);
    for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->header.e_phnum; segment++) {
        uintptr_t address = elf->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_memsz)
            regions_map(page_down(address), page_up(address + segment->p_memsz), elf_protection(segment), false,
                        object_identify(file, page_down(segment->p_offset)));
    }
}

static void note_vdso(uintptr_t start) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(start + header->e_phoff);
    for (unsigned index = 0; index < header->e_phnum; index++)
        if (segments[index].p_type == PT_LOAD)
            regions_map(start, page_up(start + segments[index].p_memsz), PROT_READ | PROT_EXEC, false,
                        object_identify(-1, 0));
}

static void make_stack_executable(const struct initial_stack *stack) {
    uintptr_t end = page_up((uintptr_t)stack->start + 1);
    int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    LINUX(SYS_mprotect, end - PAGE_BYTES, PAGE_BYTES, protection | PROT_GROWSDOWN);
    regions_protect_stack(end, protection);
}

static void take_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    LINUX(SYS_prctl, PR_SET_NAME, name);
}

uintptr_t program_load(int file, const struct initial_stack *stack) {
    static struct elf_file program, interpreter;
    static char interpreter_path[PATH_MAX];
    const char *path = (const char *)initial_stack_get(stack, AT_EXECFN);
    take_name(path);
    load(&program, file, path);
    elf_read_interpreter(&program, interpreter_path, sizeof interpreter_path);
    current_process()->executable = descriptor_hide(file, EXECUTABLE_DESCRIPTOR);
    if (interpreter_path[0]) {
        long interpreter_file = LINUX(SYS_open, interpreter_path, O_RDONLY | O_CLOEXEC);
        load(&interpreter, (int)interpreter_file, interpreter_path);
        LINUX(SYS_close, interpreter_file);
    }
    if (initial_stack_get(stack, AT_SYSINFO_EHDR))
        note_vdso(initial_stack_get(stack, AT_SYSINFO_EHDR));
    const Elf64_Phdr *stack_segment = elf_segment(&program, PT_GNU_STACK);
    if (stack_segment && (stack_segment->p_flags & PF_X))
        make_stack_executable(stack);

    initial_stack_set(stack, AT_PHDR, elf_segments_address(&program));
    initial_stack_set(stack, AT_PHNUM, program.header.e_phnum);
    initial_stack_set(stack, AT_ENTRY, program.bias + program.header.e_entry);
    initial_stack_set(stack, AT_BASE, interpreter.bias);
    const struct elf_file *first = interpreter_path[0] ? &interpreter : &program;
    return first->bias + first->header.e_entry;
}
