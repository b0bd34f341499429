#include "collect/attendant.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* `pkill tacho` means tacho alone, so an attendant gives up the name, and the arguments that follow it in memory. */
void become_attendant(const char *name, int input) {
    prctl(PR_SET_NAME, name);
    if (*environ && *environ > program_invocation_name)
        memset(program_invocation_name, 0, (size_t)(*environ - program_invocation_name));
    dup2(input, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
}

void end_attendant(pid_t pid) {
    if (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
}
