// A plugin for imports.mlir, which macros bend into every kind that the tests need.
#include "plugin.h"

#ifndef ANSWER
#define ANSWER 1  // what its functions write
#endif
#ifndef OFFERS
#define OFFERS "fst"  // the initials of the imports that it has
#endif
#ifndef HEADER
#define HEADER .version = PLUGIN_VERSION
#endif
#ifndef STATUS
#define STATUS 0  // what its functions return
#endif
#ifndef RESOLVE
#define RESOLVE PLUGIN_NOT_FOUND  // what resolve returns, which does not stop the runtime from using what it found
#endif

static int answer(void *params, void *context, void *reserved) {
  (void)reserved;
  (*(int32_t **)params)[(uintptr_t)context] = ANSWER;
  return STATUS;
}

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed = 1; }

static plugin_status load(const plugin_allocator *allocator, size_t count, const plugin_parameter *parameters, void **self) {
  (void)allocator, (void)count;
  *self = (void *)parameters[0].value.data;
  return *(volatile int *)&constructed ? PLUGIN_OK : PLUGIN_INVALID_ARGUMENT;
}

#ifdef TRACE_UNLOAD
#include <stdio.h>
static void unload(void *path) { fclose(fopen(path, "w")); }
#else
static void unload(void *self) { (void)self; }
#endif

static plugin_status resolve(void *self, const plugin_imports *imports, uint32_t *resolution) {
  (void)self, (void)resolution;
  for (size_t i = 0; i < imports->count; i++) {
    char initial = imports->names[i][imports->names[i][0] == '?'];
    for (const char *offer = OFFERS; *offer != 0; offer++) {
      if (*offer != initial || imports->functions[i] != NULL) continue;
      imports->functions[i] = answer;
      imports->contexts[i] = (void *)(uintptr_t)(initial == 'f' ? 0 : initial == 's' ? 1 : 2);
    }
  }
  return RESOLVE;
}

const plugin *iree_hal_executable_plugin_query(uint32_t max_version, void *reserved) {
  (void)max_version, (void)reserved;
  static const plugin_header header = {.name = "answer", HEADER};
  static const plugin self = {&header, load, unload, resolve};
  return &self;
}
