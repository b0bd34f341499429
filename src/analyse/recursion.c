#include "analyse/recursion.h"

#include "base/memory.h"

bool call_is_recursive(const struct profile *profile, const struct call *call) {
    for (event_id event = 0; event < profile->events.count; event++)
        if (cost_or_zero(cost_at(&profile->call_costs, event, call - profile->calls.items)))
            return false;
    return true;
}

bool *find_reentered_functions(const struct profile *profile) {
    bool *reentered = must_calloc(profile->functions.count, sizeof *reentered);
    array_for_each (call, &profile->calls) {
        function_id callee = profile->locations.items[call->target].function;
        reentered[callee] |=
            callee != profile->locations.items[call->site].function && call_is_recursive(profile, call);
    }
    return reentered;
}
