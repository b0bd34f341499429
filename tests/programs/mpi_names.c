/* Built with -DLIBRARY, a stand-in with the names that MPI libraries give their bindings. The program calls each once.
 */
#include "scenario.h"

#define EACH_NAME(DO) \
    DO(ompi_bcast_f)  \
    DO(MPI_Gather_f08) DO(PMPI_COMM_DUP) DO(mpi_send_f08ts_large_) DO(pmpir_recv_f08ts_) DO(mpi_win_free__)

#ifdef LIBRARY
/* Through another library and back, as a transport's progress loop does. */
static int called_back(const void *left, const void *right) {
    spin(100000);
    return left != right;
}

#define DEFINE(name)                              \
    void name(void);                              \
    KEEP void name(void) {                        \
        char pair[2] = {0};                       \
        qsort(pair, sizeof pair, 1, called_back); \
        NO_TAIL_CALL();                           \
    }
EACH_NAME(DEFINE)
#else
#define DECLARE(name) void name(void);
#define CALL(name) name();
EACH_NAME(DECLARE)

int main(void) {
    EACH_NAME(CALL)
    return 0;
}
#endif
