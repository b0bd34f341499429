#include "formats/formats.h"

#include <string.h>

#include "base/text.h"

const struct format formats[] = {
    {"callgrind", .write = callgrind_write},
    {"pprof", .write = pprof_write, .binary = true},
    {"folded", .write = folded_write, .one_event = true},
    {"firefox", .write = firefox_write, .one_event = true},
    {"dot", .write = dot_write, .one_event = true},
    {0},
};

const struct format *format_find(const char *name) {
    for (const struct format *format = formats; format->name; format++)
        if (strcmp(format->name, name) == 0)
            return format;
    return NULL;
}

void export_job_deinit(struct export_job *job) {
    text_list_deinit(&job->notes);
    array_deinit(&job->events);
}
