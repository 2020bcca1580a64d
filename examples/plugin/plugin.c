// Offers despike to a runtime on the host, ireego's or IREE's. It takes one parameter: threshold=NUMBER.
#include "plugin.h"

#include <stdbool.h>

int despike(void *params, void *context, void *reserved);

typedef struct {
  plugin_allocator allocator;
  int threshold;  // negative if none was given
} state;

static bool begins(const char *text, const char *prefix, size_t size) {
  while (size > 0 && *text == *prefix) text++, prefix++, size--;
  return size == 0;
}

// Returns -1 for anything but a number of up to five digits.
static int parse(plugin_text text) {
  int number = 0;
  if (text.size == 0 || text.size > 5) return -1;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] < '0' || text.data[i] > '9') return -1;
    number = 10 * number + text.data[i] - '0';
  }
  return number;
}

static plugin_status load(const plugin_allocator *allocator, size_t count, const plugin_parameter *parameters, void **self) {
  static const char name[] = "threshold";
  int threshold = -1;
  for (size_t i = 0; i < count; i++) {
    plugin_text key = parameters[i].key;
    threshold = parse(parameters[i].value);
    if (key.size != sizeof name - 1 || !begins(key.data, name, key.size) || threshold < 0) return PLUGIN_INVALID_ARGUMENT;
  }
  size_t size = sizeof(state);
  plugin_status status = allocator->control(allocator->self, PLUGIN_ALLOCATE, &size, self);
  if (status == PLUGIN_OK) *(state *)*self = (state){*allocator, threshold};
  return status;
}

static void unload(void *self) {
  if (self == NULL) return;  // IREE unloads even a plugin that did not load
  plugin_allocator allocator = ((state *)self)->allocator;
  allocator.control(allocator.self, PLUGIN_FREE, NULL, &self);
}

static plugin_status resolve(void *self, const plugin_imports *imports, uint32_t *resolution) {
  state *s = self;
  plugin_status status = PLUGIN_OK;
  *resolution = 0;
  for (size_t i = 0; i < imports->count; i++) {
    if (imports->functions[i] != NULL) continue;
    bool optional = imports->names[i][0] == '?';
    if (begins(imports->names[i] + optional, "despike", sizeof "despike")) {
      imports->functions[i] = despike;
      imports->contexts[i] = s->threshold < 0 ? NULL : &s->threshold;
    } else if (optional) {
      *resolution |= PLUGIN_MISSING_OPTIONAL;
    } else {
      status = PLUGIN_NOT_FOUND;  // another plugin may have it
    }
  }
  return status;
}

const plugin *iree_hal_executable_plugin_query(uint32_t max_version, void *reserved) {
  (void)reserved;
  static const plugin_header header = {
      .version = PLUGIN_VERSION, .name = "despike", .description = "removes spikes from readings", .features = PLUGIN_STANDALONE};
  static const plugin self = {&header, load, unload, resolve};
  return max_version >= PLUGIN_VERSION ? &self : NULL;
}
