/* A step of the build: writes the man pages and the shells' completions from the commands' own tables.
 * Usage: write-manual TEMPLATE_FOLDER SHARE_FOLDER DATE */
#include <errno.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/manual/writers.h"
#include "cli/messages.h"
#include "cli/output.h"

static const struct template {
    const char *source, *target;
    void (*write_marked_part)(FILE * stream);
    bool is_man_page;
}
templates[] = {
    {"tacho.bash", "bash-completion/completions/tacho", write_bash_tables, false},
    {"tacho.zsh", "zsh/site-functions/_tacho", write_zsh_tables, false},
    {"tacho.fish", "fish/vendor_completions.d/tacho.fish", write_fish_tables, false},
    /* Last, since the build takes it as the sign that all are written. */
    {"tacho.1", "man/man1/tacho.1", write_man_commands, true},
};

static struct error *fill_template(const struct template *template, const char *sources, const char *share,
                                   const char *date) {
    CLEANUP_FREE char *source_path = must_asprintf("%s/%s", sources, template->source);
    CLEANUP_FREE char *target_path = must_asprintf("%s/%s", share, template->target);
    CLEANUP_FCLOSE FILE *source = fopen(source_path, "re");
    if (!source)
        return error_from_errno(errno, "cannot open %s", source_path);
    struct output output;
    TRY(output_open(&output, target_path));
    if (template->is_man_page)
        write_man_title(NULL, date, output.stream);
    CLEANUP_FREE char *line = NULL;
    for (size_t size = 0; getline(&line, &size, source) > 0;) {
        if (strstr(line, "@GENERATED@"))
            template->write_marked_part(output.stream);
        else
            fputs(line, output.stream);
    }
    return output_close(&output, NULL);
}

static struct error *write_command_page(const struct command *command, const char *share, const char *date) {
    CLEANUP_FREE char *path = must_asprintf("%s/man/man1/tacho-%s.1", share, command->name);
    struct output output;
    TRY(output_open(&output, path));
    write_man_title(command, date, output.stream);
    write_man_body(command, output.stream);
    return output_close(&output, NULL);
}

static struct error *write_all(const char *sources, const char *share, const char *date) {
    for (size_t i = 0; commands[i]; i++)
        TRY(write_command_page(commands[i], share, date));
    for (size_t i = 0; i < LENGTH_OF(templates); i++)
        TRY(fill_template(&templates[i], sources, share, date));
    return NULL;
}

int main(int argc, char **argv) {
    return argc == 4 ? exit_status_of(write_all(argv[1], argv[2], argv[3])) : EXIT_USAGE;
}
