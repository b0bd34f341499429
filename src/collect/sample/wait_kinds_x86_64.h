/* What a thread is waiting for, by the system call that it is in. */
#pragma once

#include "profile/profile.h"

/* The call is -1 in a page fault. A call that the kernel has restarted is of the previous kind. */
enum thread_state wait_kind(long call, bool is_32_bit, enum thread_state previous);
