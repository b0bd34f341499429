/* Decides where a thread goes on, each time that it leaves the cache. */
#pragma once

#include "engine/cache/code.h"

/* Called from assembly, with the registers in the context. Sets the context's resume address. */
void dispatch(void);
