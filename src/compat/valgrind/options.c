#include "compat/valgrind/options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "base/text.h"
#include "collect/exact/geometry.h"

enum flag_kind { FLAG_SWITCH, FLAG_NUMBER, FLAG_TEXT, FLAG_RULE, FLAG_CACHE, FLAG_SYSTEM_TIME };
enum { BOTH_TOOLS = TOOL_CALLGRIND | TOOL_CACHEGRIND, MOST_LEVELS = 1000 };

#define FIELD(name) offsetof(struct valgrind_options, name)

static const struct flag {
    const char *name;
    unsigned tools;
    enum flag_kind kind;
    size_t target; /* a field's offset, a role or a cache */
    const char *help;
} flags[] = {
    {"callgrind-out-file", TOOL_CALLGRIND, FLAG_TEXT, FIELD(out_file),
     "the file, with %p for the pid and %q{VAR} [callgrind.out.%p]"},
    {"cachegrind-out-file", TOOL_CACHEGRIND, FLAG_TEXT, FIELD(out_file), "the same for cachegrind [cachegrind.out.%p]"},
    {"log-file", BOTH_TOOLS, FLAG_TEXT, FIELD(log_file), "send the messages to this file"},
    {"log-fd", BOTH_TOOLS, FLAG_NUMBER, FIELD(log_fd), "or to this descriptor [2]"},
    {"trace-children", BOTH_TOOLS, FLAG_SWITCH, FIELD(traces_children), "count the programs that it executes too [no]"},
    {"child-silent-after-fork", BOTH_TOOLS, FLAG_SWITCH, FIELD(silences_children),
     "print no summaries of children [no]"},
    {"cache-sim", BOTH_TOOLS, FLAG_SWITCH, FIELD(simulates_caches), "simulate the caches [no; yes in cachegrind]"},
    {"simulate-cache", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(simulates_caches), "its older name"},
    {"I1", BOTH_TOOLS, FLAG_CACHE, ENGINE_I1, "the instruction cache"},
    {"D1", BOTH_TOOLS, FLAG_CACHE, ENGINE_D1, "the first-level data cache"},
    {"LL", BOTH_TOOLS, FLAG_CACHE, ENGINE_LL, "the last-level cache"},
    {"L2", BOTH_TOOLS, FLAG_CACHE, ENGINE_LL, "its older name"},
    {"branch-sim", BOTH_TOOLS, FLAG_SWITCH, FIELD(simulates_branches), "simulate a branch predictor [no]"},
    {"collect-jumps", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(request.counts_jumps), "count jumps [no]"},
    {"trace-jump", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(request.counts_jumps), "its older name"},
    {"collect-bus", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(collects_bus), "count locked instructions [no]"},
    {"collect-systime", TOOL_CALLGRIND, FLAG_SYSTEM_TIME, 0, "count and time system calls [no]"},
    {"instr-atstart", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(instruments_at_start), "start with instrumentation on [yes]"},
    {"collect-atstart", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(collects_at_start), "start with collection on [yes]"},
    {"toggle-collect", TOOL_CALLGRIND, FLAG_RULE, ROLE_ONLY, "turn collection around inside it; starts with it off"},
    {"dump-before", TOOL_CALLGRIND, FLAG_RULE, ROLE_DUMP_BEFORE, "dump when it is called"},
    {"dump-after", TOOL_CALLGRIND, FLAG_RULE, ROLE_DUMP_AFTER, "dump when it returns"},
    {"zero-before", TOOL_CALLGRIND, FLAG_RULE, ROLE_ZERO_BEFORE, "discard the counts when it is called"},
    {"dump-every-bb", TOOL_CALLGRIND, FLAG_NUMBER, FIELD(dump_blocks), "dump after at least so many blocks [0: never]"},
    {"fn-skip", TOOL_CALLGRIND, FLAG_RULE, ROLE_SKIPPED, "charge its work to its caller"},
    {"skip-plt", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(skips_plt), "charge PLT stubs to their callers [yes]"},
    {"separate-threads", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(separates_threads), "write a file for each thread [no]"},
    {"separate-callers", TOOL_CALLGRIND, FLAG_NUMBER, FIELD(separate_callers),
     "split functions by so many callers [0]"},
    {"separate-recs", TOOL_CALLGRIND, FLAG_NUMBER, FIELD(separate_recursions),
     "split functions into so many levels of recursion [1]"},
    {"combine-dumps", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(combines_dumps), "put all dumps in one file [no]"},
    {"dump-instr", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(dumps_addresses), "write costs by instruction [no]"},
    {"dump-line", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(dumps_lines), "write costs by source line [yes]"},
    {"compress-strings", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(compresses_names),
     "write a name once, then its number [yes]"},
    {"compress-pos", TOOL_CALLGRIND, FLAG_SWITCH, FIELD(layout.has_relative_positions),
     "write relative positions [yes]"},
};

/* They tune valgrind's own machinery, or its reports of errors, and change no count. */
static const char *const harmless_flags[] = {
    "tool",
    "command-line-only",
    "fair-sched",
    "smc-check",
    "vgdb",
    "vgdb-poll",
    "vgdb-prefix",
    "vgdb-shadow-registers",
    "time-stamp",
    "num-callers",
    "error-limit",
    "error-exitcode",
    "exit-on-first-error",
    "error-markers",
    "show-error-list",
    "keep-debuginfo",
    "show-below-main",
    "default-suppressions",
    "suppressions",
    "gen-suppressions",
    "input-fd",
    "dsymutil",
    "max-stackframe",
    "max-threads",
    "fullpath-after",
    "read-inline-info",
    "read-var-info",
    "run-libc-freeres",
    "run-cxx-freeres",
    "sim-hints",
    "kernel-variant",
    "merge-recursive-frames",
    "num-transtab-sectors",
    "avg-transtab-entry-size",
    "aspace-minaddr",
    "valgrind-stacksize",
    "show-emwarns",
    "sigill-diagnostics",
    "unw-stack-scan-thresh",
    "unw-stack-scan-frames",
    "resync-filter",
    "alignment",
    "redzone-size",
    "allow-mismatched-debuginfo",
    "px-default",
    "px-file-backed",
    "vex-iropt-register-updates",
};

static const struct lacking_flag {
    const char *name;
    const char *harmless_value; /* what tacho does anyway, or NULL */
    const char *reason;
} lacking_flags[] = {
    {"simulate-wb", "no", "write-backs are not simulated"},
    {"simulate-hwpref", "no", "prefetching is not simulated"},
    {"cacheuse", "no", "the use of cache lines is not measured"},
    {"skip-direct-rec", "yes", "--separate-recs=N splits all recursion"},
    {"dump-bb", "no", "--dump-instr=yes writes costs by instruction"},
    {"demangle", "yes", "names are always demangled"},
    {"trace-children-skip", NULL, "either all children are counted or none"},
    {"trace-children-skip-by-arg", NULL, "either all children are counted or none"},
    {"main-stacksize", NULL, "the program has its native stack, which 'ulimit -s' sets"},
    {"extra-debuginfo-path", NULL, "debug info is sought only in the usual places"},
    {"debuginfo-server", NULL, "DEBUGINFOD_URLS names a server"},
    {"vgdb-error", NULL, "there is no gdb server"},
    {"vgdb-stop-at", "none", "there is no gdb server"},
    {"track-fds", "no", "descriptors are not tracked"},
    {"log-socket", NULL, "use --log-file or --log-fd"},
    {"xml", "no", "there is no XML output"},
    {"xtree-memory", "none", "the heap is not profiled"},
    {"soname-synonyms", NULL, "no function is replaced"},
    {"require-text-symbol", NULL, "symbols are not checked"},
};

static const char *const value_names[] = {
    [FLAG_SWITCH] = "yes|no",
    [FLAG_NUMBER] = "N",
    [FLAG_TEXT] = "FILE",
    [FLAG_RULE] = "FUNCTION",
    [FLAG_CACHE] = "SIZE,WAYS,LINE",
    [FLAG_SYSTEM_TIME] = "no|yes|msec|usec|nsec",
};

bool describe_valgrind_option(size_t index, const char **name, const char **value, const char **help) {
    if (index == LENGTH_OF(flags))
        return false;
    *name = flags[index].name;
    *value = value_names[flags[index].kind];
    *help = flags[index].help;
    return true;
}

static bool read_system_time(struct valgrind_options *options, const char *value) {
    static const struct {
        const char *name;
        int64_t unit;
    } units[] = {{"no", 0}, {"yes", MILLISECOND}, {"msec", MILLISECOND}, {"usec", 1000}, {"nsec", 1}};
    for (size_t i = 0; i < LENGTH_OF(units); i++) {
        if (strcmp(value, units[i].name) == 0) {
            options->system_time_unit = units[i].unit;
            return true;
        }
    }
    return false;
}

/* Returns whether the value is of the flag's kind. */
static bool store_value(struct valgrind_options *options, const struct flag *flag, const char *value) {
    void *field = (char *)options + flag->target;
    char *end;
    switch (flag->kind) {
    case FLAG_SWITCH:
        *(bool *)field = strcmp(value, "yes") == 0;
        return *(bool *)field || strcmp(value, "no") == 0;
    case FLAG_NUMBER:
        errno = 0;
        *(uint64_t *)field = strtoull(value, &end, 10);
        return isdigit((unsigned char)*value) && !*end && !errno;
    case FLAG_TEXT:
        *(const char **)field = value;
        return *value;
    case FLAG_RULE:
        array_push(&options->rules, (struct function_rule){(enum function_role)flag->target, value});
        options->collects_at_start &= flag->target != ROLE_ONLY;
        return *value;
    default:
        return read_system_time(options, value);
    }
}

static struct error *apply_flag(struct valgrind_options *options, const struct flag *flag, const char *value) {
    if (!(flag->tools & options->tool))
        return error_create("--%s is not an option of %s", flag->name, options->tool_name);
    if (!value)
        return error_create("--%s needs a value: --%s=%s", flag->name, flag->name, value_names[flag->kind]);
    if (flag->kind == FLAG_CACHE) {
        options->simulates_caches |= options->tool == TOOL_CALLGRIND;
        return geometry_parse((enum engine_cache)flag->target, value, &options->request.caches[flag->target]);
    }
    if (!store_value(options, flag, value))
        return error_create("--%s takes %s, not '%s'", flag->name, value_names[flag->kind], value);
    return NULL;
}

static struct error *refuse_unknown(const char *word) {
    CLEANUP_ARRAY ARRAY(const char *) names = {0};
    for (size_t i = 0; i < LENGTH_OF(flags); i++)
        array_push(&names, flags[i].name);
    for (size_t i = 0; i < LENGTH_OF(harmless_flags); i++)
        array_push(&names, harmless_flags[i]);
    for (size_t i = 0; i < LENGTH_OF(lacking_flags); i++)
        array_push(&names, lacking_flags[i].name);
    static const char *const plain[] = {"quiet", "verbose", "help", "version"};
    for (size_t i = 0; i < LENGTH_OF(plain); i++)
        array_push(&names, plain[i]);
    CLEANUP_FREE char *advice = option_advice(word, names.items, names.count, "qvh");
    return error_create("unknown option %s%s", word, advice);
}

static bool is_one_of(const char *word, const char *letter, const char *name) {
    return strcmp(word, letter) == 0 || strcmp(word, name) == 0;
}

static bool apply_plain(struct valgrind_options *options, const char *word) {
    if (is_one_of(word, "-q", "--quiet"))
        options->verbosity--;
    else if (is_one_of(word, "-v", "--verbose"))
        options->verbosity++;
    else if (is_one_of(word, "-h", "--help") || strcmp(word, "--help-debug") == 0)
        options->wants_help = true;
    else if (strcmp(word, "--version") == 0)
        options->wants_version = true;
    else
        return is_one_of(word, "-s", "-d");
    return true;
}

static bool is_for_one_function(const char *name, const char *stem) {
    return strncmp(name, stem, strlen(stem)) == 0 && isdigit((unsigned char)name[strlen(stem)]);
}

static struct error *apply_word(struct valgrind_options *options, const char *word) {
    if (apply_plain(options, word))
        return NULL;
    if (strncmp(word, "--", 2) != 0)
        return refuse_unknown(word);
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    CLEANUP_FREE char *full_name = must_strndup(word + 2, strcspn(word + 2, "="));
    /* "--memcheck:leak-check=full" is for that tool alone. */
    char *name = full_name;
    if (strchr(name, ':') && strcmp(strsep(&name, ":"), options->tool_name) != 0)
        return NULL;
    for (size_t i = 0; i < LENGTH_OF(flags); i++)
        if (strcmp(name, flags[i].name) == 0)
            return apply_flag(options, &flags[i], value);
    for (size_t i = 0; i < LENGTH_OF(harmless_flags); i++)
        if (strcmp(name, harmless_flags[i]) == 0)
            return value ? NULL : error_create("--%s needs a value, after '='", name);
    for (const struct lacking_flag *flag = lacking_flags; flag < lacking_flags + LENGTH_OF(lacking_flags); flag++)
        if (strcmp(name, flag->name) == 0)
            return value && flag->harmless_value && strcmp(value, flag->harmless_value) == 0
                       ? NULL
                       : error_create("%s is not supported: %s", word, flag->reason);
    if (is_for_one_function(name, "separate-callers") || is_for_one_function(name, "separate-recs"))
        return error_create("%s is not supported: the number is the same for all functions, as in --%.*s=2", word,
                            (int)strcspn(name, "0123456789"), name);
    return refuse_unknown(word);
}

static void add_words(struct valgrind_options *options, const char *text) {
    static const char spaces[] = " \t\r\n";
    for (size_t length; text && (length = strcspn(text += strspn(text, spaces), spaces)); text += length)
        array_push(&options->words, must_strndup(text, length));
}

/* Like valgrind, it heeds no file that others could have written. */
static void add_file_words(struct valgrind_options *options, const char *folder) {
    static const char byte_order_mark[] = "\ufeff";
    CLEANUP_FREE char *path = must_asprintf("%s/.valgrindrc", folder);
    CLEANUP_FREE char *text = NULL;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & S_IWOTH))
        return;
    CLEANUP_FCLOSE FILE *file = fopen(path, "re");
    if (file && getdelim(&text, &(size_t){0}, '\0', file) > 0)
        add_words(options, text + (strstr(text, byte_order_mark) == text ? strlen(byte_order_mark) : 0));
}

static bool is_option(const char *word) {
    return *word == '-' || is_pasted_option(word);
}

static void gather_words(struct valgrind_options *options, char **arguments) {
    char **end = arguments;
    bool is_alone = false;
    for (; *end && is_option(*end) && strcmp(*end, "--") != 0; end++)
        is_alone |= strcmp(*end, "--command-line-only=yes") == 0;
    options->request.command = end + (*end && strcmp(*end, "--") == 0);
    if (!is_alone) {
        CLEANUP_FREE char *home = realpath(getenv("HOME") ?: "", NULL);
        CLEANUP_FREE char *here = realpath(".", NULL);
        if (home)
            add_file_words(options, home);
        add_words(options, getenv("VALGRIND_OPTS"));
        if (here && (!home || strcmp(home, here) != 0))
            add_file_words(options, here);
    }
    for (; arguments < end; arguments++)
        array_push(&options->words, must_strdup(*arguments));
}

static enum valgrind_tool tool_named(const char *name) {
    return strcmp(name, "callgrind") == 0    ? TOOL_CALLGRIND
           : strcmp(name, "cachegrind") == 0 ? TOOL_CACHEGRIND
                                             : TOOL_NONE;
}

static struct error *choose_tool(struct valgrind_options *options) {
    static const char prefix[] = "--tool=";
    const char *name = NULL, *misspelt = NULL;
    array_for_each (word, &options->words) {
        if (strncmp(*word, prefix, strlen(prefix)) == 0)
            name = *word + strlen(prefix);
        else if (tool_named(strchr(*word, '=') ? strchr(*word, '=') + 1 : ""))
            misspelt = *word;
        apply_plain(options, *word);
    }
    options->tool_name = name ?: "";
    options->tool = tool_named(options->tool_name);
    if (options->tool || options->wants_help || options->wants_version)
        return NULL;
    if (!name && misspelt)
        return refuse_unknown(misspelt);
    return error_create("the tool %s is not supported: tacho stands in only for --tool=callgrind and --tool=cachegrind",
                        name ?: "memcheck, which valgrind runs without --tool=,");
}

static struct error *complete(struct valgrind_options *options) {
    struct count_request *request = &options->request;
    if (!*request->command)
        return error_create("name a program to run");
    if (options->separate_callers > MOST_LEVELS || options->separate_recursions > MOST_LEVELS)
        return error_create("--separate-callers and --separate-recs go up to %d", MOST_LEVELS);
    bool toggles = false;
    array_for_each (rule, &options->rules)
        toggles |= rule->role == ROLE_ONLY;
    request->rules = options->rules.items;
    request->rule_count = options->rules.count;
    request->only_excludes = toggles && options->collects_at_start;
    request->is_paused = !toggles && !options->collects_at_start;
    request->is_uninstrumented = !options->instruments_at_start;
    request->resumes_only_instrumentation = true;
    request->separate_callers = (uint32_t)options->separate_callers;
    request->separate_recursions = (uint32_t)options->separate_recursions;
    request->keeps_plt = !options->skips_plt;
    request->executes_natively = !options->traces_children;
    request->ignores_requests = options->tool == TOOL_CACHEGRIND;
    request->events = (options->simulates_caches ? ENGINE_CACHE_EVENTS : 0) |
                      (options->simulates_branches ? ENGINE_BRANCH_EVENTS : 0) |
                      (options->collects_bus ? ENGINE_BUS_EVENTS : 0) |
                      (options->system_time_unit ? ENGINE_SYSTEM_CALL_EVENTS : 0);
    options->layout.omits_addresses = !options->dumps_addresses;
    options->layout.omits_lines = options->dumps_addresses && !options->dumps_lines;
    options->layout.spells_names = !options->compresses_names;
    return NULL;
}

struct error *valgrind_options_init(struct valgrind_options *options, char **arguments) {
    *options = (struct valgrind_options){.log_fd = STDERR_FILENO,
                                         .collects_at_start = true,
                                         .instruments_at_start = true,
                                         .dumps_lines = true,
                                         .compresses_names = true,
                                         .layout.has_relative_positions = true};
    gather_words(options, arguments);
    TRY(choose_tool(options));
    if (options->wants_help || options->wants_version)
        return NULL;
    bool is_callgrind = options->tool == TOOL_CALLGRIND;
    options->verbosity = 1;
    options->out_file = is_callgrind ? "callgrind.out.%p" : "cachegrind.out.%p";
    options->simulates_caches = !is_callgrind;
    options->skips_plt = is_callgrind;
    array_for_each (word, &options->words)
        TRY(apply_word(options, *word));
    return complete(options);
}

void valgrind_options_deinit(struct valgrind_options *options) {
    text_list_deinit(&options->words);
    array_deinit(&options->rules);
}
