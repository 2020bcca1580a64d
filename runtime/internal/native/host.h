// What libraries and plugins get from us, and what the loaders need that Go lacks.
#ifndef IREEGO_HOST_H
#define IREEGO_HOST_H

#include "abi.h"

// Gives an environment its way to call imports.
void ireego_environment_initialize(abi_environment *environment);

// Returns the allocator that plugins use.
const abi_allocator *ireego_allocator(void);

// Makes code that was just written visible to the processor.
void ireego_flush_code(void *code, size_t size);

// Is dlopen, but also gives dlerror's text, which belongs to a thread. The caller frees that.
void *ireego_open(const char *path, char **error);

#endif
