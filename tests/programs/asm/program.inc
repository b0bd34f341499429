/* Macros for static programs without libc. A failed check exits with its line number as the status. */

#define FUNCTION(name) .text; .globl name; .type name, @function; name:
#define END(name) .size name, . - name

/* Three instructions. */
#define EXIT(status) mov $(status), %edi; mov $231, %eax; syscall

/* Goes on if the condition holds, and then changes no register and no flag. */
#define REQUIRE(condition) j##condition 9999f; EXIT(__LINE__); 9999:
#define EXPECT(value, ...) cmpq $(value), __VA_ARGS__; REQUIRE(e)

/* The first round runs newly translated code; later ones run linked code and warm lookups. */
#define BEGIN_ROUNDS .data; rounds_left: .long 4; .text; next_round:
#define END_ROUNDS decl rounds_left(%rip); jnz next_round

#define SYS_GETPID 39
#define ARITHMETIC_FLAGS 0x8d5
#define DIRECTION_FLAG 0x400

        .section .note.GNU-stack, "", @progbits
