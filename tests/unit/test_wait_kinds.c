#include <asm/unistd_32.h>

#include "collect/sample/wait_kinds_x86_64.h"
#include "support.h"

TEST(each_form_of_a_32_bit_call_has_its_kind) {
    static const struct {
        long old_form, new_form;
        enum thread_state kind;
    } calls[] = {
        {__NR_clock_nanosleep, __NR_clock_nanosleep_time64, STATE_SLEEP},
        {__NR_futex, __NR_futex_time64, STATE_LOCK},
        {__NR_fcntl, __NR_fcntl64, STATE_LOCK},
        {__NR_ppoll, __NR_ppoll_time64, STATE_POLL},
        {__NR_pselect6, __NR_pselect6_time64, STATE_POLL},
        {__NR_rt_sigtimedwait, __NR_rt_sigtimedwait_time64, STATE_OTHER_WAIT},
        {__NR_recvmmsg, __NR_recvmmsg_time64, STATE_IO},
    };
    for (size_t i = 0; i < LENGTH_OF(calls); i++) {
        assert_int_equal(wait_kind(calls[i].old_form, true, STATE_UNKNOWN), calls[i].kind);
        assert_int_equal(wait_kind(calls[i].new_form, true, STATE_UNKNOWN), calls[i].kind);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_form_of_a_32_bit_call_has_its_kind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
