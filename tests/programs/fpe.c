/* Raises floating-point exceptions in numbers that are known by construction. Each scenario checks what it would see
 * natively, and the program ends by printing a hash of its results, and its sticky flags. */
#include <fenv.h>
#include <immintrin.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

#define TIMES(count) for (long round = 0; round < (count); round++)

static _Atomic uint64_t hash;

static void keep(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    hash += bits * 0x9e3779b97f4a7c15 ^ bits >> 32;
}

/* clang-format off */
KEEP double invalid(double x) { return x - INFINITY; }
KEEP double divide(double x) { return 1 / x; }
KEEP double overflow(double x) { return x * x; }
KEEP double underflow(double x) { return x * x * 3; }
KEEP double halve(double x) { return x / 2; }
KEEP int truncate_to_int(double x) { return (int)x; }
KEEP int divide_integers(int x, int y) { return x / y; } /* NOLINT(clang-analyzer-core.DivideZero) */
KEEP void take_logarithm(double x) { keep(log(x)); }
/* clang-format on */

KEEP void raise_each(int count) {
    TIMES(count) keep(divide(0));
    TIMES(2 * count) keep(overflow(1e200));
    TIMES(3 * count) keep(underflow(1e-200));
    TIMES(4 * count) keep(invalid(INFINITY));
}

__attribute__((destructor)) static void print_results(void) {
    printf("%016lx %02x\n", hash, fetestexcept(FE_ALL_EXCEPT));
}

/* Past the calls that tacho watches. */
static void make_many_calls(void) {
    TIMES(400) getppid();
}

/* With no system call, until tacho has unmasked an exception. A native run gives up. */
static void wait_for_traps(void) {
    for (time_t start = time(NULL); getenv("UNDER_TACHO") && (_mm_getcsr() & _MM_MASK_DIV_ZERO);)
        CHECK(time(NULL) - start < 60);
}

static void plain(void) {
    raise_each(10);
}

static void in_libm(void) {
    TIMES(5) take_logarithm(0);
    TIMES(7) take_logarithm(-1);
}

__attribute__((target("avx"))) KEEP void divide_vectors(const double *top, const double *bottom, double *result) {
    _mm256_storeu_pd(result, _mm256_loadu_pd(top) / _mm256_loadu_pd(bottom));
}

static void vectors(void) {
    double result[4];
    TIMES(6) divide_vectors((double[]){1, 1, 0, 1e300}, (double[]){0, 3, 0, 1e-300}, result);
    CHECK(isinf(result[0]) && result[1] == 1.0 / 3 && isnan(result[2]) && isinf(result[3]));
}

static void *work(void *unused) {
    raise_each(5);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_ALL_EXCEPT);
    return unused;
}

static void run_threads(void *(*function)(void *)) {
    pthread_t threads[4];
    TIMES(4) CHECK(pthread_create(&threads[round], NULL, function, NULL) == 0);
    TIMES(4) pthread_join(threads[round], NULL);
}

static void family(void) {
    run_threads(work);
    int status;
    if (!fork())
        _exit(work(NULL) != NULL);
    CHECK(wait(&status) > 0 && status == 0);
    if (!fork())
        execl("/proc/self/exe", "fpe", "plain", NULL);
    CHECK(wait(&status) > 0 && status == 0);
}

/* The seed on standard input picks the operations and the clearing of flags. Prints what it raised to stderr. */
static void random_mix(void) {
    static const struct {
        double (*function)(double), argument;
    } operations[] = {{invalid, INFINITY}, {divide, 0},        {overflow, 1e200},
                      {underflow, 1e-200}, {halve, 0x1p-1022}, {divide, 3}};
    unsigned seed;
    int counts[7] = {0};
    CHECK(scanf("%u", &seed) == 1);
    TIMES(300) {
        int choice = rand_r(&seed) % 7;
        counts[choice]++;
        if (choice < 6)
            keep(operations[choice].function(operations[choice].argument));
        else
            feclearexcept(FE_ALL_EXCEPT);
        hash = hash * 31 + (unsigned)fetestexcept(FE_ALL_EXCEPT);
    }
    fprintf(stderr, "%d %d %d %d\n", counts[0], counts[1], counts[2], counts[3]);
}

static void flush_to_zero(void) {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    TIMES(3) CHECK(halve(0x1p-1022) == 0);
}

KEEP void first_step(void) {
    keep(invalid(INFINITY));
}

static void late_nan(void) {
    keep(truncate_to_int(1e30));
    usleep(50000);
    first_step();
    raise_each(1);
}

static void reset_environment(void) {
    fesetenv(FE_DFL_ENV);
    getppid();
    raise_each(1);
    make_many_calls();
    fesetenv(FE_DFL_ENV);
    wait_for_traps();
    raise_each(1);
}

static void unseen(void) {
    /* A sample may turn the traps on again in between. */
    TIMES(10) {
        fesetenv(FE_DFL_ENV);
        keep(divide(0));
        getppid();
    }
}

static void traceless(void) {
    TIMES(10) {
        fesetenv(FE_DFL_ENV);
        getppid();
    }
}

static sigjmp_buf escape;
static volatile sig_atomic_t handled, last_code;

static void handle(int signal, siginfo_t *info, void *context) {
    CHECK(signal == SIGFPE && context);
    handled++;
    last_code = info->si_code;
    if (info->si_code > 0)
        siglongjmp(escape, 1);
}

static void install_handler(void) {
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, NULL);
}

static void own_handler(void) {
    install_handler();
    raise_each(1);
    CHECK(!handled);
    if (!sigsetjmp(escape, 1))
        divide_integers(1, 0);
    CHECK(handled == 1 && last_code == FPE_INTDIV);
    raise(SIGFPE);
    CHECK(handled == 2 && last_code == SI_TKILL);
    feenableexcept(FE_OVERFLOW);
    keep(invalid(INFINITY));
    if (!sigsetjmp(escape, 1))
        overflow(1e200);
    CHECK(handled == 3 && last_code == FPE_FLTOVF);
    keep(divide(0));
    CHECK(handled == 3);
}

static void own_trap(void) {
    feenableexcept(FE_INVALID);
    raise_each(1);
}

static void integer_division(void) {
    raise_each(1);
    divide_integers(1, 0);
}

static void set_blocked(int how, int all) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGFPE);
    if (all)
        sigfillset(&set);
    pthread_sigmask(how, &set, NULL);
}

static void raise_while_blocked(int all) {
    sigset_t set;
    set_blocked(SIG_BLOCK, all);
    raise_each(1);
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    CHECK(sigismember(&set, SIGFPE) && sigismember(&set, SIGTRAP) == all);
    set_blocked(SIG_UNBLOCK, all);
    int before = handled;
    raise(SIGFPE);
    CHECK(handled == before + 1);
}

static void blocked(void) {
    install_handler();
    raise_while_blocked(0);
    raise_while_blocked(1);
    make_many_calls();
    raise_while_blocked(0);
    raise_while_blocked(1);
}

static void blocked_threads(void) {
    install_handler();
    set_blocked(SIG_BLOCK, 1);
    run_threads(work);
    set_blocked(SIG_UNBLOCK, 1);
    raise(SIGFPE);
    CHECK(handled == 1);
}

static void *block_by_turns(void *unused) {
    make_many_calls();
    TIMES(100) {
        set_blocked(SIG_BLOCK, 1);
        keep(divide(0));
        set_blocked(SIG_UNBLOCK, 1);
        keep(divide(0));
    }
    return unused;
}

static void blocking_threads(void) {
    install_handler();
    run_threads(block_by_turns);
    raise(SIGFPE);
    CHECK(handled == 1);
}

static void pending(void) {
    install_handler();
    set_blocked(SIG_BLOCK, 0);
    raise(SIGFPE);
    raise_each(1);
    CHECK(!handled);
    set_blocked(SIG_UNBLOCK, 0);
    CHECK(handled == 1);
}

static void ignored(void) {
    signal(SIGFPE, SIG_IGN);
    raise_each(1);
    raise(SIGFPE);
    CHECK(signal(SIGFPE, SIG_DFL) == SIG_IGN);
}

static void storm(void) {
    TIMES(20000000) keep(divide(0));
    TIMES(20) keep(overflow(1e200));
}

static void storm_and_calm(void) {
    first_step();
    TIMES(5000000) keep(invalid(INFINITY));
}

static void thousands(void) {
    TIMES(4000) keep(divide(0));
}

static void exact_storm(void) {
    TIMES(1000000) keep(halve(0x1p-1022));
}

static void *outlive(void *unused) {
    while (access("go", F_OK) != 0)
        usleep(1000);
    return work(unused);
}

/* The child's threads are born while tacho leaves, and raise exceptions once the file "go" exists. */
static void survivor(void) {
    int ready[2];
    CHECK(pipe(ready) == 0);
    if (fork()) {
        CHECK(read(ready[0], &(char){0}, 1) == 1);
        return;
    }
    CHECK(freopen("survivor.txt", "w", stdout) && freopen("/dev/null", "w", stderr));
    alarm(120);
    make_many_calls();
    CHECK(write(ready[1], "", 1) == 1);
    pthread_t threads[40];
    TIMES(40) CHECK(pthread_create(&threads[round], NULL, outlive, NULL) == 0);
    TIMES(40) pthread_join(threads[round], NULL);
    work(NULL);
}

/* Gives its pid, and goes on at the end of its input. The test kills tacho meanwhile. */
static void lose_tacho(void) {
    dprintf(STDERR_FILENO, "%d\n", getpid());
    CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
}

static void prepare_to_lose_tacho(void) {
    make_many_calls();
    wait_for_traps();
}

static void *work_when_orphaned(void *barrier) {
    prepare_to_lose_tacho();
    TIMES(2) pthread_barrier_wait(barrier);
    return work(NULL);
}

static void orphan_threads(void) {
    pthread_barrier_t barrier;
    pthread_t threads[2];
    pthread_barrier_init(&barrier, NULL, 3);
    TIMES(2) CHECK(pthread_create(&threads[round], NULL, work_when_orphaned, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    lose_tacho();
    pthread_barrier_wait(&barrier);
    TIMES(2) pthread_join(threads[round], NULL);
}

static void lose_tacho_in_handler(int signal) {
    CHECK(signal == SIGUSR1);
    lose_tacho();
}

/* The traps come back from the signal's frame. */
static void orphan_in_handler(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = lose_tacho_in_handler}, NULL);
    prepare_to_lose_tacho();
    raise(SIGUSR1);
    work(NULL);
}

/* The traps come back in the process itself, in its new threads, and in a fork. */
static void orphan_with_saved_traps(void) {
    fenv_t saved;
    int status;
    prepare_to_lose_tacho();
    fegetenv(&saved);
    lose_tacho();
    fesetenv(&saved);
    work(NULL);
    fesetenv(&saved);
    run_threads(work);
    if (!fork()) {
        fesetenv(&saved);
        _exit(work(NULL) != NULL);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

static void orphan_with_own_traps(void) {
    fenv_t saved;
    prepare_to_lose_tacho();
    fegetenv(&saved);
    lose_tacho();
    fesetenv(&saved);
    own_handler();
}

/* A child stops and goes on, and its end does not cut a wait short. A new program is not traced. */
static void orphan_with_job(void) {
    int status;
    prepare_to_lose_tacho();
    lose_tacho();
    pid_t child = fork();
    if (!child) {
        raise(SIGSTOP);
        usleep(20000);
        _exit(7);
    }
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    usleep(50000);
    CHECK(waitpid(child, &status, WNOHANG) == 0);
    kill(child, SIGCONT);
    CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 200) == 0);
    CHECK(wait(&status) == child && WEXITSTATUS(status) == 7);
    execlp("grep", "grep", "TracerPid", "/proc/self/status", NULL);
}

SCENARIO_MAIN(SCENARIO(plain), SCENARIO(in_libm), SCENARIO(vectors), SCENARIO(family), SCENARIO(random_mix),
              SCENARIO(flush_to_zero), SCENARIO(late_nan), SCENARIO(reset_environment), SCENARIO(unseen),
              SCENARIO(own_handler), SCENARIO(own_trap), SCENARIO(integer_division), SCENARIO(blocked),
              SCENARIO(blocked_threads), SCENARIO(blocking_threads), SCENARIO(traceless), SCENARIO(pending),
              SCENARIO(ignored), SCENARIO(storm), SCENARIO(storm_and_calm), SCENARIO(thousands), SCENARIO(exact_storm),
              SCENARIO(survivor), SCENARIO(orphan_threads), SCENARIO(orphan_in_handler),
              SCENARIO(orphan_with_saved_traps), SCENARIO(orphan_with_own_traps), SCENARIO(orphan_with_job))
