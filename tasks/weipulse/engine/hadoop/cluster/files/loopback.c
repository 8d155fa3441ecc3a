/* Preloaded into every daemon and container: "all interfaces" becomes loopback.
 * Hadoop has no setting for the address of the shuffle port or of an application master. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, const struct sockaddr *address, socklen_t length) {
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;

    if (length >= sizeof ipv4 && address->sa_family == AF_INET) {
        ipv4 = *(const struct sockaddr_in *)address;
        if (ipv4.sin_addr.s_addr == htonl(INADDR_ANY))
            ipv4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        return syscall(SYS_bind, socket, &ipv4, sizeof ipv4);
    }
    if (length >= sizeof ipv6 && address->sa_family == AF_INET6) {
        ipv6 = *(const struct sockaddr_in6 *)address;
        if (IN6_IS_ADDR_UNSPECIFIED(&ipv6.sin6_addr)) {
            /* ::ffff:127.0.0.1, because the cluster's clients connect over IPv4. */
            ipv6.sin6_addr.s6_addr32[2] = htonl(0xffff);
            ipv6.sin6_addr.s6_addr32[3] = htonl(INADDR_LOOPBACK);
        }
        return syscall(SYS_bind, socket, &ipv6, sizeof ipv6);
    }
    return syscall(SYS_bind, socket, address, length);
}
