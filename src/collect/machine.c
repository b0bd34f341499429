#include "collect/machine.h"

#include <ctype.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/builder.h"

const char *host_name(void) {
    static struct utsname system;
    if (!system.nodename[0])
        uname(&system);
    return system.nodename;
}

struct launcher {
    const char *rank, *size;
};

/* One launcher may run inside another, and inherit its variables: mpirun in a shell that srun started. The inner is
 * first. */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"PMI_ID", NULL}, {"PMIX_RANK", NULL}};

/* Slurm numbers a batch script and salloc's shell as steps too, above this. */
static const uint32_t LAST_SRUN_STEP = 0xfffffff0;

static bool read_number(const char *variable, uint32_t *number) {
    const char *text = variable ? getenv(variable) : NULL;
    if (!text || !isdigit((unsigned char)*text))
        return false;
    char *end;
    unsigned long value = strtoul(text, &end, 10);
    if (*end || value > UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

static const struct launcher *find_launcher(uint32_t *rank) {
    static const struct launcher srun = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"};
    uint32_t step, task;
    bool is_task = read_number("SLURM_STEP_ID", &step) && step <= LAST_SRUN_STEP && read_number(srun.rank, &task);
    for (const struct launcher *launcher = launchers; launcher < launchers + LENGTH_OF(launchers); launcher++)
        if (read_number(launcher->rank, rank))
            /* PMIx gives no size, but srun --mpi=pmix does. */
            return is_task && task == *rank && strcmp(launcher->rank, "PMIX_RANK") == 0 ? &srun : launcher;
    return is_task && read_number(srun.rank, rank) ? &srun : NULL;
}

bool find_mpi_rank(uint32_t *rank) {
    return find_launcher(rank);
}

/* 0 if the launcher does not say. */
static uint32_t mpi_rank_count(void) {
    uint32_t rank, size;
    const struct launcher *launcher = find_launcher(&rank);
    return launcher && read_number(launcher->size, &size) ? size : 0;
}

static string_id add_cpu_model(struct profile *profile) {
    static const char key[] = "model name\t: ";
    CLEANUP_FCLOSE FILE *stream = fopen("/proc/cpuinfo", "re");
    char line[256];
    while (stream && fgets(line, sizeof line, stream))
        if (strncmp(line, key, strlen(key)) == 0) {
            line[strcspn(line, "\n")] = '\0';
            return profile_string(profile, line + strlen(key));
        }
    return 0;
}

run_id add_run_here(struct profile *profile, const char *collector, char *const *command) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    CLEANUP_FREE char *line = shell_join(command);
    struct run run = {.start_time = nanoseconds_of(now)};
    run.command = profile_string(profile, line);
    run.host = profile_string(profile, host_name());
    run.cpu = add_cpu_model(profile);
    run.collector = profile_string(profile, collector);
    run.version = profile_string(profile, TACHO_VERSION);
    return profile_add_run(profile, run);
}

void place_process_here(const struct profile *profile, run_id run, struct process *process) {
    process->run = run;
    process->host = profile->runs.items[run].host;
    process->has_rank = find_mpi_rank(&process->rank);
    process->rank_count = mpi_rank_count();
}
