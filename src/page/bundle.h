/* The viewer, as scripts/bundle-viewer left it when tacho was built. */
#pragma once

extern const char bundle_script[], bundle_style[];

/* Why there is no viewer, or "". */
extern const char bundle_problem[];
