// A driver of CUDA VERSION with one card, in which a test makes one function fail.

#include <string.h>

int mock_pushed, mock_retained;

static const char* failing = "";
static unsigned failure;

void mock_fail(const char* function, unsigned status) {
  failing = function;
  failure = status;
}

static unsigned status_of(const char* function) { return strcmp(function, failing) ? 0 : failure; }

unsigned cuDriverGetVersion(int* version) {
  *version = VERSION;
  return VERSION ? 0 : 34;  // What the toolkit's stub gives.
}

unsigned cuGetErrorName(unsigned status, const char** name) {
  *name = status == 226 ? "CUDA_ERROR_CONTAINED" : NULL;
  return *name == NULL;
}

unsigned cuDeviceGetCount(int* count) {
  *count = 1;
  return status_of(__func__);
}

unsigned cuDeviceGetAttribute(int* value, unsigned attribute, int device) {
  *value = 9;
  return 0;
}

unsigned cuDevicePrimaryCtxRetain(void** context, int device) {
  ++mock_retained;
  return 0;
}

unsigned cuDevicePrimaryCtxRelease_v2(int device) {
  --mock_retained;
  return 0;
}

unsigned cuCtxPushCurrent_v2(void* context) {
  ++mock_pushed;
  return 0;
}

unsigned cuCtxPopCurrent_v2(void** context) {
  --mock_pushed;
  return 0;
}
