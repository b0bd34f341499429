/* Classic BPF, as far as seccomp has it. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>

/* The kernel must have accepted the rules: nothing is checked here. */
uint32_t bpf_run(const struct sock_filter *rules, const struct seccomp_data *call);
