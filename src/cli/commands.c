#include "cli/commands.h"

#include <string.h>

#include "base/array.h"

const struct command *const commands[] = {
    &record_command,
    &count_command,
    &report_command,
    &annotate_command,
    &view_command,
    &diff_command,
    &merge_command,
    &export_command,
    &control_command,
    &doctor_command,
    &gprof_command,
    &valgrind_command,
    &callgrind_annotate_command,
    &callgrind_control_command,
    NULL,
};

const struct example first_examples[] = {
    {"tacho record ./solver 400 600", "sample a run, into solver.PID.tacho"},
    {"tacho report", "the costliest functions of the newest profile"},
    {"tacho view", "all of it in a browser"},
    {0},
};

bool is_drop_in(const char *name) {
    static const char *const names[] = {"gprof", "valgrind", "callgrind_annotate", "callgrind_control"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}
