#include "collect/exact/notices.h"

#include <string.h>

#include "base/memory.h"
#include "profile/builder.h"

enum { MOST_NOTICES = 50 };

void notices_deinit(struct notices *notices) {
    array_for_each (notice, &notices->list)
        free(notice->text);
    array_deinit(&notices->list);
}

static void withdraw_native_exec(struct notices *notices, int32_t pid) {
    for (size_t i = notices->list.count; i-- > 0;) {
        struct notice *notice = &notices->list.items[i];
        if (notice->kind == ENGINE_NATIVE_EXEC && notice->pid == pid) {
            free(notice->text);
            memmove(notice, notice + 1, (--notices->list.count - i) * sizeof *notice);
            return;
        }
    }
}

static void add(struct notices *notices, const struct engine_request *request) {
    if (request->kind == ENGINE_NATIVE_EXEC_FAILED) {
        withdraw_native_exec(notices, request->pid);
        return;
    }
    CLEANUP_FREE char *text = must_asprintf("%s%s%s", request->text, request->value ? ": " : "",
                                            request->value ? strerror((int)request->value) : "");
    array_for_each (notice, &notices->list)
        if (strcmp(notice->text, text) == 0)
            return;
    if (notices->list.count == MOST_NOTICES)
        notices->left_out++;
    else
        array_push(&notices->list, (struct notice){request->kind, request->pid, TAKE(text)});
}

void notices_add(struct notices *notices, const struct engine_request *request) {
    pthread_mutex_lock(&notices->lock);
    add(notices, request);
    pthread_mutex_unlock(&notices->lock);
}

void notices_warn(struct notices *notices, struct profile *profile) {
    pthread_mutex_lock(&notices->lock);
    array_for_each (notice, &notices->list) {
        if (notice->kind == ENGINE_FAILURE)
            profile_warn(profile, "process %d was ended early: %s", notice->pid, notice->text);
        else
            profile_warn(profile, "%s", notice->text);
    }
    if (notices->left_out)
        profile_warn(profile, "%zu more warnings were left out", notices->left_out);
    pthread_mutex_unlock(&notices->lock);
}
