/* For code that calls another CUDA library on a context's stream. */
#ifndef FLM_DEVICE_CUDA_CURRENT_H
#define FLM_DEVICE_CUDA_CURRENT_H

#include "src/device/context.h"

/* Makes the device's primary context current, and puts back whatever the caller had. */
void flm_cuda_enter(const flm_context *context);
void flm_cuda_leave(void);

#endif
