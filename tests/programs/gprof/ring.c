/* A cycle, self-recursion, a static function and an unused one. */
volatile long sum;
#define SPIN(n)                            \
    for (long i = 0; i < (n)*200000L; i++) \
    sum += i
#define KEEP __attribute__((noinline))

static KEEP void leaf(int n) {
    SPIN(n);
}

KEEP void unused(void) {
    leaf(1);
}

void pong(int depth);

KEEP void ping(int depth) {
    SPIN(3);
    if (depth)
        pong(depth - 1);
    leaf(2);
}

KEEP void pong(int depth) {
    SPIN(5);
    if (depth)
        ping(depth - 1);
    sum++;
}

KEEP int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

KEEP void dear(void) {
    leaf(40);
    sum++;
}

int main(void) {
    for (int round = 0; round < 4; round++) {
        ping(6);
        dear();
    }
    sum += fib(10);
}
