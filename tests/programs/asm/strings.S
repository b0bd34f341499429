/* String instructions. Each function is one of them and a ret, and is called once. */
#include "program.inc"

#define ONE(name, ...) FUNCTION(name) __VA_ARGS__; ret; END(name)
#define CALL(name, count) lea source(%rip), %rsi; lea target(%rip), %rdi; mov $(count), %ecx; call name

FUNCTION(_start)
        CALL(copy_none, 0); EXPECT(target, %rdi)
        CALL(copy_once, 5); EXPECT(5, %rcx)
        CALL(copy_10, 10); EXPECT(0, %rcx); EXPECT(source + 10, %rsi)
        CALL(compare_all_8, 8); REQUIRE(e)
        CALL(compare_stops_at_11, 16); REQUIRE(ne); EXPECT(5, %rcx)
        CALL(compare_stops_at_last_11, 11); REQUIRE(ne); EXPECT(0, %rcx)
        CALL(compare_none, 0)
        mov $'a', %al; CALL(scan_stops_at_1, 10); REQUIRE(e); EXPECT(9, %rcx)
        mov $'z', %al; CALL(scan_all_10, 10); REQUIRE(ne)
        CALL(load_3, 3); cmp $'c', %al; REQUIRE(e)
        mov $7, %eax; CALL(fill_500, 500); EXPECT(7, target + 499 * 8(%rip))
        std; CALL(copy_backwards_4, 4); cld; EXPECT(target - 4, %rdi)
        EXIT(0)
END(_start)

ONE(copy_none, rep movsb)
ONE(copy_once, movsb)
ONE(copy_10, rep movsb)
ONE(compare_all_8, repe cmpsb)
ONE(compare_stops_at_11, repe cmpsb)
ONE(compare_stops_at_last_11, repe cmpsb)
ONE(compare_none, repe cmpsb)
ONE(scan_stops_at_1, repne scasb)
ONE(scan_all_10, repne scasb)
ONE(load_3, rep lodsb)
ONE(fill_500, rep stosq)
ONE(copy_backwards_4, rep movsb)

        .data
        .skip 8
source: .ascii "abcdefghijklmnop"
target: .skip 4000
