/* NVRTC, which needs no GPU. A binary is the PTX, a zero byte, and the cubin if there is one. */
#ifndef FLM_DEVICE_CUDA_NVRTC_H
#define FLM_DEVICE_CUDA_NVRTC_H

#include "src/device/backend.h"

/* Adds NVRTC's version and options, and an architecture such as 90, to a context's target. Fails
 * if NVRTC cannot be loaded. */
flm_status flm_nvrtc_describe(int architecture, flm_text *target);

flm_status flm_nvrtc_compile(int architecture, const flm_unit *unit, flm_text *binary,
                             flm_text *log);

#endif
