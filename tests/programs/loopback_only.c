/* Preloaded into debuginfod, which would otherwise listen on every address of the machine. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind_to_loopback(int fd, const struct sockaddr *address, socklen_t length) __asm__("bind");

int bind_to_loopback(int fd, const struct sockaddr *address, socklen_t length) {
    if (address->sa_family == AF_INET) {
        struct sockaddr_in narrow = *(const struct sockaddr_in *)address;
        narrow.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        return (int)syscall(SYS_bind, fd, &narrow, sizeof narrow);
    }
    if (address->sa_family == AF_INET6) {
        struct sockaddr_in6 mapped = *(const struct sockaddr_in6 *)address;
        mapped.sin6_addr = (struct in6_addr){.s6_addr = {[10] = 0xff, 0xff, 127, 0, 0, 1}};
        return (int)syscall(SYS_bind, fd, &mapped, sizeof mapped);
    }
    return (int)syscall(SYS_bind, fd, address, length);
}
