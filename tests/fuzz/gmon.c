/* The gmon.out reader, with an executable that is one segment of made-up code. */
#include "formats/gmon/gmon.h"

#include <assert.h>
#include <elf.h>
#include <string.h>

#include "analyse/flat.h"
#include "fuzz.h"
#include "profile/validate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
        uint8_t code[136];
    } image = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_entry = sizeof image - sizeof image.code,
                   .e_phoff = sizeof image.header,
                   .e_phentsize = sizeof image.segment,
                   .e_phnum = 1},
        .segment = {.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_filesz = sizeof image, .p_memsz = sizeof image},
    };
    memcpy(image.code, data, size < sizeof image.code ? size : sizeof image.code);
    CLEANUP_GMON struct gmon gmon = {0};
    CLEANUP_ERROR struct error *error = binary_open_image(&image, sizeof image, "program", &gmon.executable);
    assert(!error);
    CLEANUP_PROFILE struct profile *profile = NULL;
    error = gmon_add(&gmon, "input", data, size) ?: gmon_to_profile(&gmon, &profile);
    if (error)
        return 0;
    error = profile_validate(profile);
    assert(!error);
    CLEANUP_FLAT struct flat flat;
    flat_init(&flat, profile);
    return 0;
}
