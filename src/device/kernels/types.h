/* The types of a kernel's arguments. A struct of arguments is declared once, in a header of a
 * kernels/ folder that the host includes and the kernel's text embeds. */
#ifndef FLM_DEVICE_KERNEL_TYPES_H
#define FLM_DEVICE_KERNEL_TYPES_H

#ifndef FLM_LANES
#include <stdint.h>
/* The host does not know the precision when it is compiled, and only passes pointers on. */
typedef struct flm_device_real real;
#endif

/* A real by value: made by flm_scalar_of on the host, read by flm_value in a kernel. */
typedef union {
    double as_double;
    float as_single;
} flm_scalar;

#endif
