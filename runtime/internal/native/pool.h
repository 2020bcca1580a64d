// Threads that help the calling thread with one job at a time.
#ifndef IREEGO_POOL_H
#define IREEGO_POOL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct ireego_pool ireego_pool;

// Returns a pool of that many threads, the caller's included, or NULL. The caller owns it.
// Its threads help only on those of the `cores` that callers leave free: a job must wait for a helper that has lost its core.
ireego_pool *ireego_pool_create(int threads, int cores);

// Ends the threads. The pool may be NULL, and must be idle.
void ireego_pool_release(ireego_pool *pool);

int ireego_pool_threads(const ireego_pool *pool);

// Adds to the count of callers that are computing.
void ireego_pool_count_callers(ireego_pool *pool, int change);

// Whether a job that was shared now could get help.
bool ireego_pool_can_help(const ireego_pool *pool);

// Calls work(job, 0), and meanwhile work(job, n) on such other threads as get to it in time, waking at most `helpers`.
// So the first call must be able to do the whole job. Returns when every call has. A pool that is busy sends no help.
void ireego_pool_share(ireego_pool *pool, uint64_t helpers, void (*work)(void *job, int thread), void *job);

// A monotonic clock, in nanoseconds.
int64_t ireego_now(void);

#endif
