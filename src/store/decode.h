/* Adding one untrusted frame's rows to a profile. Ids are left to the model's validator. */
#pragma once

#include "base/error.h"
#include "store/format.h"

MUST_CHECK struct error *decode_frame(Tacho__Frame *frame, struct profile *profile);

/* Whether a newer tacho put something in the frame that this one passes over. */
bool frame_has_unknown_fields(Tacho__Frame *frame);
