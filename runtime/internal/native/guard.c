//go:build unix

#include "guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

typedef struct {
  sigjmp_buf resume;
  volatile ireego_fault fault;
} guard;

static _Thread_local guard *volatile active;

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
static struct sigaction previous[NSIG];

static void on_signal(int number, siginfo_t *info, void *context) {
  guard *g = active;
  if (g != NULL && info->si_code > 0) {  // raised by an instruction, not sent
    g->fault.signal = number;
    g->fault.address = (uintptr_t)info->si_addr;
    // Restoring the mask here spares every call the system call that would save it.
    pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
    siglongjmp(g->resume, 1);
  }
  if (previous[number].sa_flags & SA_SIGINFO) {
    previous[number].sa_sigaction(number, info, context);
  } else {
    // Go is a library in some other program here. Give the signal back.
    sigaction(number, &previous[number], NULL);
    raise(number);
  }
}

void ireego_guard_install(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  sigfillset(&action.sa_mask);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    sigaction(signals[i], NULL, &previous[signals[i]]);  // first, as another thread may fault at any time
    sigaction(signals[i], &action, NULL);
  }
}

ireego_fault ireego_guard(void (*body)(void *), void *argument) {
  guard g, *outer = active;
  g.fault = (ireego_fault){0};
  if (sigsetjmp(g.resume, 0) == 0) {
    active = &g;
    body(argument);
  }
  active = outer;
  return g.fault;
}

typedef struct {
  uintptr_t (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
  uintptr_t a, b, c, d, value;
} call;

static void make_call(void *argument) {
  call *c = argument;
  c->value = c->function(c->a, c->b, c->c, c->d);
}

// On both of our architectures the four arguments go in registers, which a function of fewer just ignores.
ireego_result ireego_call(uintptr_t function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
  call made = {(uintptr_t(*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t))function, a, b, c, d, 0};
  ireego_fault fault = ireego_guard(make_call, &made);
  return (ireego_result){made.value, fault};
}
