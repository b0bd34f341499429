/* What is added to a recording when it ends: the CPU time that no thread accounts for, and the doubts. */
#pragma once

#include "collect/sample/recorder.h"

/* Returns the kernel's total of CPU time over what was recorded. */
int64_t close_accounts(const struct recorder *recorder);
