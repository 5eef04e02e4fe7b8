// bcryptprimitives.dll for the tests under Wine 8. It is never shipped.

#include <stddef.h>

// Better known as RtlGenRandom.
unsigned char SystemFunction036(void *buffer, unsigned long length);

__declspec(dllexport) int ProcessPrng(void *buffer, size_t length) {
  return SystemFunction036(buffer, length);
}
