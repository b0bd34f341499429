/* The processor as the program sees it: the real one, or in a repeatable run the same model on every machine. */
#pragma once

#include <stdint.h>

struct cpuid_answer {
    uint32_t eax, ebx, ecx, edx;
};

struct cpuid_answer processor_identify(uint32_t leaf, uint32_t subleaf);

/* What xgetbv and rdtsc give in a repeatable run. The caller holds the engine lock. */
uint64_t processor_fixed_features(void);
uint64_t processor_fixed_time_stamp(void);
