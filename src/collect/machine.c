#include "collect/machine.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/text.h"
#include "profile/builder.h"

const char *host_name(void) {
    static struct utsname system;
    if (!system.nodename[0])
        uname(&system);
    return system.nodename;
}

bool find_mpi_rank(uint32_t *rank) {
    const char *text = getenv("PMI_RANK") ?: getenv("OMPI_COMM_WORLD_RANK") ?: getenv("PMIX_RANK");
    /* A batch script has a task number too, but only srun makes a step. */
    if (!text && getenv("SLURM_STEP_ID"))
        text = getenv("SLURM_PROCID");
    if (text)
        *rank = (uint32_t)strtoul(text, NULL, 10);
    return text;
}

uint32_t mpi_rank_count(void) {
    const char *text = getenv("PMI_SIZE") ?: getenv("OMPI_COMM_WORLD_SIZE") ?: getenv("SLURM_STEP_NUM_TASKS");
    return text ? (uint32_t)strtoul(text, NULL, 10) : 0;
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
    struct run run = {.start_time = now.tv_sec * INT64_C(1000000000) + now.tv_nsec};
    run.command = profile_string(profile, line);
    run.host = profile_string(profile, host_name());
    run.cpu = add_cpu_model(profile);
    run.collector = profile_string(profile, collector);
    run.version = profile_string(profile, TACHO_VERSION);
    return profile_add_run(profile, run);
}
