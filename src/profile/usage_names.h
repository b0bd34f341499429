/* The usage rows that reports look for by name. Times are in nanoseconds. */
#pragma once

#define USAGE_REAL_TIME "real time"
#define USAGE_USER_TIME "user time"
#define USAGE_SYSTEM_TIME "system time"
/* What the kernel says that the sampled threads used while they were being sampled. */
#define USAGE_CPU_WHILE_SAMPLING "CPU time while sampling"
#define USAGE_LOST_SAMPLES "lost samples"

#define USAGE_BYTES_READ "bytes read"
#define USAGE_BYTES_WRITTEN "bytes written"
#define USAGE_STORAGE_READ "bytes read from storage"
#define USAGE_STORAGE_WRITTEN "bytes written to storage"
#define USAGE_READ_CALLS "read calls"
#define USAGE_WRITE_CALLS "write calls"
#define USAGE_MAJOR_FAULTS "major faults"
#define USAGE_MINOR_FAULTS "minor faults"
#define USAGE_VOLUNTARY_SWITCHES "voluntary switches"
#define USAGE_FORCED_SWITCHES "forced switches"
/* Of the largest process. */
#define USAGE_PEAK_VIRTUAL "peak virtual size"
#define USAGE_PEAK_RESIDENT "peak resident size"

/* Of all the machine's CPUs and programs, while the run lasted. */
#define USAGE_MACHINE_USER_TIME "machine user time"
#define USAGE_MACHINE_SYSTEM_TIME "machine system time"
#define USAGE_MACHINE_IDLE_TIME "machine idle time"
#define USAGE_MACHINE_IO_WAIT_TIME "machine I/O wait time"
#define USAGE_MACHINE_STOLEN_TIME "machine stolen time"
#define USAGE_MACHINE_SWITCHES "machine switches"
#define USAGE_MACHINE_INTERRUPTS "machine interrupts"
