/* The usage rows that reports look for by name. Times are in nanoseconds. */
#pragma once

#define USAGE_REAL_TIME "real time"
#define USAGE_USER_TIME "user time"
#define USAGE_SYSTEM_TIME "system time"
/* What the kernel says that the sampled threads used while they were being sampled. */
#define USAGE_CPU_WHILE_SAMPLING "CPU time while sampling"
#define USAGE_LOST_SAMPLES "lost samples"
