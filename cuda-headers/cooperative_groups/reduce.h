// The collectives are with the groups.
#include "../cooperative_groups.h"
