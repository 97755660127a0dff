/* All that programs want of this header is in the runtime's. */
#include "cuda_runtime.h"
