/* Preloaded. These functions pass a pointer to the kernel unread, which answers a stale one with EFAULT and no fault.
 * All their arguments and results are whole words in x86-64's calling convention, so one wrapper serves for all. */
#include <dlfcn.h>

#include "events.h"
#include "hooks.h"

/* The name, the number of arguments up to the last pointer, and how many further pointers the kernel follows. */
/* clang-format off */
#define KERNEL_CALLS(X) \
  X(read, 2, 0) X(write, 2, 0) X(pread, 2, 0) X(pread64, 2, 0) X(pwrite, 2, 0) X(pwrite64, 2, 0) \
  X(__read_chk, 2, 0) X(__pread_chk, 2, 0) X(__pread64_chk, 2, 0) \
  X(readv, 2, 1) X(writev, 2, 1) X(preadv, 2, 1) X(preadv64, 2, 1) X(pwritev, 2, 1) X(pwritev64, 2, 1) \
  X(preadv2, 2, 1) X(preadv64v2, 2, 1) X(pwritev2, 2, 1) X(pwritev64v2, 2, 1) X(vmsplice, 2, 1) \
  X(fread, 1, 0) X(fread_unlocked, 1, 0) X(__fread_chk, 1, 0) X(fwrite, 1, 0) X(fwrite_unlocked, 1, 0) \
  X(open, 1, 0) X(open64, 1, 0) X(__open_2, 1, 0) X(__open64_2, 1, 0) X(creat, 1, 0) X(creat64, 1, 0) \
  X(openat, 2, 0) X(openat64, 2, 0) X(__openat_2, 2, 0) X(__openat64_2, 2, 0) \
  X(fopen, 1, 0) X(fopen64, 1, 0) X(freopen, 1, 0) X(freopen64, 1, 0) \
  X(stat, 2, 0) X(stat64, 2, 0) X(lstat, 2, 0) X(lstat64, 2, 0) X(fstat, 2, 0) X(fstat64, 2, 0) \
  X(fstatat, 3, 0) X(fstatat64, 3, 0) X(statx, 5, 0) X(statfs, 2, 0) X(statfs64, 2, 0) X(fstatfs, 2, 0) \
  X(fstatfs64, 2, 0) X(statvfs, 1, 0) X(statvfs64, 1, 0) X(access, 1, 0) X(faccessat, 2, 0) X(euidaccess, 1, 0) \
  X(mkdir, 1, 0) X(mkdirat, 2, 0) X(rmdir, 1, 0) X(chdir, 1, 0) X(chroot, 1, 0) X(getcwd, 1, 0) X(getdents64, 2, 0) \
  X(unlink, 1, 0) X(unlinkat, 2, 0) X(remove, 1, 0) X(rename, 2, 0) X(renameat, 4, 0) X(renameat2, 4, 0) \
  X(link, 2, 0) X(linkat, 4, 0) X(symlink, 2, 0) X(symlinkat, 3, 0) X(readlink, 2, 0) X(readlinkat, 3, 0) \
  X(chmod, 1, 0) X(fchmodat, 2, 0) X(chown, 1, 0) X(lchown, 1, 0) X(fchownat, 2, 0) X(truncate, 1, 0) \
  X(truncate64, 1, 0) X(utime, 1, 0) X(utimes, 1, 0) X(utimensat, 3, 0) X(futimens, 2, 0) X(mkfifo, 1, 0) \
  X(mkfifoat, 2, 0) X(mknod, 1, 0) X(mknodat, 2, 0) X(inotify_add_watch, 2, 0) X(memfd_create, 1, 0) \
  X(getxattr, 3, 0) X(lgetxattr, 3, 0) X(fgetxattr, 3, 0) X(setxattr, 3, 0) X(lsetxattr, 3, 0) X(fsetxattr, 3, 0) \
  X(listxattr, 2, 0) X(removexattr, 2, 0) X(sendfile, 3, 0) X(sendfile64, 3, 0) X(splice, 4, 0) \
  X(copy_file_range, 4, 0) X(pipe, 1, 0) X(pipe2, 1, 0) X(ioctl, 3, 0) X(fcntl, 3, 0) X(fcntl64, 3, 0) \
  X(bind, 2, 0) X(connect, 2, 0) X(accept, 3, 0) X(accept4, 3, 0) X(getsockname, 3, 0) X(getpeername, 3, 0) \
  X(socketpair, 4, 0) X(getsockopt, 5, 0) X(setsockopt, 4, 0) X(send, 2, 0) X(sendto, 5, 0) X(recv, 2, 0) \
  X(__recv_chk, 2, 0) X(recvfrom, 6, 0) X(sendmsg, 2, 2) X(recvmsg, 2, 2) X(sendmmsg, 2, 2) X(recvmmsg, 2, 2) \
  X(poll, 1, 0) X(ppoll, 4, 0) X(select, 4, 0) X(pselect, 4, 0) X(epoll_ctl, 4, 0) X(epoll_wait, 2, 0) \
  X(epoll_pwait, 5, 0) X(eventfd_read, 2, 0) X(signalfd, 2, 0) X(timerfd_settime, 4, 0) X(timerfd_gettime, 2, 0) \
  X(nanosleep, 2, 0) X(setitimer, 3, 0) X(getitimer, 2, 0) X(sigtimedwait, 3, 0) X(sigsuspend, 1, 0) \
  X(wait, 1, 0) X(waitpid, 2, 0) X(waitid, 3, 0) X(wait4, 4, 0) X(getrusage, 2, 0) X(getrlimit, 2, 0) \
  X(getrlimit64, 2, 0) X(setrlimit, 2, 0) X(setrlimit64, 2, 0) X(uname, 1, 0) X(sysinfo, 1, 0) X(getrandom, 1, 0) \
  X(getentropy, 1, 0) X(prctl, 2, 0) X(mq_send, 2, 0) X(mq_receive, 4, 0) X(msgsnd, 2, 0) X(msgrcv, 2, 0) \
  X(__poll_chk, 1, 0) X(__ppoll_chk, 4, 0) X(__recvfrom_chk, 7, 0) X(__readlink_chk, 2, 0) X(__getcwd_chk, 1, 0) \
  X(__readlinkat_chk, 3, 0) X(__xstat, 3, 0) X(__xstat64, 3, 0) X(__lxstat, 3, 0) X(__lxstat64, 3, 0) \
  X(eaccess, 1, 0) X(lutimes, 1, 0) X(futimesat, 2, 0) X(llistxattr, 2, 0) X(flistxattr, 2, 0) X(lremovexattr, 2, 0) \
  X(fremovexattr, 2, 0) X(name_to_handle_at, 4, 0) X(fanotify_mark, 5, 0) X(mount, 5, 0) X(umount, 1, 0) \
  X(umount2, 1, 0) X(sethostname, 1, 0) X(getgroups, 2, 0) X(setgroups, 2, 0) X(getresuid, 3, 0) X(getresgid, 3, 0) \
  X(prlimit, 4, 0) X(prlimit64, 4, 0) X(sched_setparam, 2, 0) X(sched_getparam, 2, 0) X(sched_setscheduler, 3, 0) \
  X(wait3, 3, 0) X(sigwaitinfo, 2, 0) X(sigpending, 1, 0) X(mincore, 3, 0) X(mq_timedsend, 5, 0) \
  X(mq_timedreceive, 5, 0) X(semtimedop, 4, 0) X(msgctl, 3, 0) X(shmctl, 3, 0) X(epoll_pwait2, 5, 0) \
  X(clock_nanosleep, 4, 0) X(semop, 2, 0) X(execveat, 4, 1) X(syscall, 7, 0)
/* clang-format on */

typedef long kernel_call(long, long, long, long, long, long, long);

#define NUMBER_OF(name, count, depth) CALL_##name,
enum { KERNEL_CALLS(NUMBER_OF) CALL_COUNT };

#define ROW_OF(name, count, depth) {#name, count, depth},
static const struct call_row {
  const char* name;
  unsigned count, depth;
} rows[CALL_COUNT] = {KERNEL_CALLS(ROW_OF)};
static kernel_call* real_calls[CALL_COUNT];

static long fail_as_absent(void) {
  errno = ENOSYS;
  return -1;
}

static kernel_call* real_call(unsigned call) {
  if (real_calls[call] != 0) return real_calls[call];
  void* found = dlsym(RTLD_NEXT, rows[call].name);
  if (found == 0) found = dlvsym(RTLD_NEXT, rows[call].name, "GLIBC_2.2.5"); /* Only old programs link to it. */
  *(void**)&real_calls[call] = found != 0 ? found : (void*)fail_as_absent;
  return real_calls[call];
}

/* Later, dlsym would free the message that dlerror has yet to give, or be called in a signal handler. */
__attribute__((constructor)) static void find_real_calls(void) {
  for (unsigned call = 0; call < CALL_COUNT; ++call) real_call(call);
  dlerror();
}

/* Not inlined, so that each wrapper stays a few instructions. */
__attribute__((noinline)) static long pass_on(unsigned call, const long* words) {
  const int earlier_error = errno;
  const long result = real_call(call)(words[0], words[1], words[2], words[3], words[4], words[5], words[6]);
  /* Some of the calls fail with 0 or null, and errno may be left over from an earlier one. */
  const int has_set_errno = errno == EFAULT && (earlier_error != EFAULT || (int)result == -1);
  if (call == CALL_clock_nanosleep ? (int)result != EFAULT : !has_set_errno) return result;
  trace_refusal refusal = {rows[call].count, rows[call].depth, {0}};
  for (unsigned index = 0; index < rows[call].count; ++index) refusal.arguments[index] = (uint64_t)words[index];
  tell(TRACE_REFUSED, (uint64_t)rows[call].name, (uint64_t)&refusal, 0);
  return result;
}

/* The label keeps each apart from its declaration in the system's headers. */
#define WRAPPER_OF(name, count, depth)                                          \
  EXPORTED kernel_call wrapped_##name __asm__(#name);                           \
  long wrapped_##name(long a, long b, long c, long d, long e, long f, long g) { \
    return pass_on(CALL_##name, (const long[]){a, b, c, d, e, f, g});           \
  }
KERNEL_CALLS(WRAPPER_OF)
