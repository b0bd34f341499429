#include "engine/emulate/processor_x86_64.h"

#include "engine/counters.h"

#include <cpuid.h>

enum {
    LEAF_VENDOR,
    LEAF_FEATURES,
    LEAF_DESCRIPTORS,
    LEAF_CACHES = 4,
    LEAF_MORE_FEATURES = 7,
    LEAF_SAVED_STATE = 0xd,
    BIT_APX = 1 << 21,
    STATE_UP_TO_AVX = 7,
};

#define LEAF_EXTENDED 0x80000000U

static struct cpuid_answer real(uint32_t leaf, uint32_t subleaf) {
    struct cpuid_answer answer;
    __cpuid_count(leaf, subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
    return answer;
}

/* No feature is promised that the real processor lacks. */
static struct cpuid_answer features(uint32_t leaf, uint32_t subleaf, struct cpuid_answer wanted) {
    struct cpuid_answer present = real(leaf, subleaf);
    return (struct cpuid_answer){wanted.eax & present.eax, wanted.ebx & present.ebx, wanted.ecx & present.ecx,
                                 wanted.edx & present.edx};
}

static struct cpuid_answer fixed_features(void) {
    enum { HASWELL = 0x306c3, ONE_PROCESSOR_WITH_64_BYTE_LINES = 0x10800 };
    struct cpuid_answer answer =
        features(LEAF_FEATURES, 0,
                 (struct cpuid_answer){.ecx = bit_SSE3 | bit_PCLMUL | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B |
                                              bit_SSE4_1 | bit_SSE4_2 | bit_MOVBE | bit_POPCNT | bit_AES | bit_XSAVE |
                                              bit_OSXSAVE | bit_AVX | bit_F16C,
                                       .edx = 0x078bfbff /* all that x86-64 began with */});
    answer.eax = HASWELL;
    answer.ebx = ONE_PROCESSOR_WITH_64_BYTE_LINES;
    return answer;
}

static struct cpuid_answer fixed_cache(uint32_t index) {
    enum { DATA = 1, INSTRUCTIONS, UNIFIED, SELF_INITIALISING = 1 << 8, LINE = 64 };
    static const struct {
        uint32_t type, level, kibibytes, ways;
    } caches[] = {{DATA, 1, 32, 8}, {INSTRUCTIONS, 1, 32, 8}, {UNIFIED, 2, 256, 8}, {UNIFIED, 3, 8192, 16}};
    if (index >= sizeof caches / sizeof *caches)
        return (struct cpuid_answer){0};
    return (struct cpuid_answer){caches[index].type | caches[index].level << 5 | SELF_INITIALISING,
                                 (caches[index].ways - 1) << 22 | (LINE - 1),
                                 caches[index].kibibytes * 1024 / caches[index].ways / LINE - 1, 0};
}

/* xsave still writes whatever the real processor has, so the sizes are those of the largest. */
static struct cpuid_answer fixed_saved_state(uint32_t component) {
    enum { LARGEST_AREA = 11008 };
    static const struct cpuid_answer sizes_and_offsets[] = {[2] = {256, 576, 0, 0}, {64, 960, 0, 0},
                                                            {64, 1024, 0, 0},       {64, 1088, 0, 0},
                                                            {512, 1152, 0, 0},      {1024, 1664, 0, 0}};
    if (component == 0)
        return (struct cpuid_answer){STATE_UP_TO_AVX, LARGEST_AREA, LARGEST_AREA, 0};
    if (component == 1)
        return features(LEAF_SAVED_STATE, 1, (struct cpuid_answer){.eax = bit_XSAVEOPT | bit_XSAVEC});
    return component < sizeof sizes_and_offsets / sizeof *sizes_and_offsets ? sizes_and_offsets[component]
                                                                            : (struct cpuid_answer){0};
}

static struct cpuid_answer fixed(uint32_t leaf, uint32_t subleaf) {
    enum { SEE_THE_CACHES_LEAF = 0xff01, SYSCALL_NX_RDTSCP = 0x08100800, ADDRESS_BITS = 0x3030 };
    static const union {
        char text[3 * sizeof(struct cpuid_answer)];
        struct cpuid_answer pieces[3];
    } brand = {"tacho x86-64-v3"};
    switch (leaf) {
    case LEAF_VENDOR:
        return (struct cpuid_answer){LEAF_SAVED_STATE, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
    case LEAF_FEATURES:
        return fixed_features();
    case LEAF_DESCRIPTORS:
        return (struct cpuid_answer){.eax = SEE_THE_CACHES_LEAF};
    case LEAF_CACHES:
        return fixed_cache(subleaf);
    case LEAF_MORE_FEATURES:
        return features(leaf, 0, (struct cpuid_answer){.ebx = subleaf ? 0 : bit_BMI | bit_AVX2 | bit_BMI2});
    case LEAF_SAVED_STATE:
        return fixed_saved_state(subleaf);
    case LEAF_EXTENDED:
        return (struct cpuid_answer){.eax = LEAF_EXTENDED + 8};
    case LEAF_EXTENDED + 1:
        return features(leaf, 0,
                        (struct cpuid_answer){.ecx = bit_LAHF_LM | bit_LZCNT, .edx = bit_LM | SYSCALL_NX_RDTSCP});
    case LEAF_EXTENDED + 2 ... LEAF_EXTENDED + 4:
        return brand.pieces[leaf - LEAF_EXTENDED - 2];
    case LEAF_EXTENDED + 8:
        return (struct cpuid_answer){.eax = ADDRESS_BITS};
    default:
        return (struct cpuid_answer){0};
    }
}

struct cpuid_answer processor_identify(uint32_t leaf, uint32_t subleaf) {
    if (run_settings.is_repeatable)
        return fixed(leaf, subleaf);
    struct cpuid_answer answer = real(leaf, subleaf);
    /* Its encodings cannot be translated. */
    if (leaf == LEAF_MORE_FEATURES && subleaf == 1)
        answer.edx &= ~(uint32_t)BIT_APX;
    return answer;
}

uint64_t processor_fixed_features(void) {
    uint32_t enabled;
    __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    return enabled & STATE_UP_TO_AVX;
}

uint64_t processor_fixed_time_stamp(void) {
    enum { TICKS_PER_READING = 1000 };
    static uint64_t ticks;
    return ticks += TICKS_PER_READING;
}
