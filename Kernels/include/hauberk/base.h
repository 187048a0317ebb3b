// What every Hauberk header needs: linkage and the status codes.
#ifndef HAUBERK_BASE_H
#define HAUBERK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HB_EXTERN extern "C"
#else
#define HB_EXTERN extern
#endif

#if defined(_WIN32) && defined(HB_BUILDING_SHARED)
#define HB_API HB_EXTERN __declspec(dllexport)
#elif defined(__GNUC__)
#define HB_API HB_EXTERN __attribute__((visibility("default")))
#else
#define HB_API HB_EXTERN
#endif

typedef enum hb_status {
  HB_OK = 0,
  HB_ERROR_ARGUMENT, // the call is wrong whatever the data: a null pointer, lower above upper
  HB_ERROR_DATA,     // the data do not suit the call: zero spacing, a handle far from any tissue
  HB_ERROR_MEMORY,   // host or device memory ran out
  HB_ERROR_DEVICE,   // CUDA is missing or failed
  HB_ERROR_CANCELLED // the progress callback asked to stop
} hb_status;

// The library's version, as "major.minor.patch".
HB_API const char *hb_version(void);

#endif
