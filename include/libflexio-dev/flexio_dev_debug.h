/* Programs include this for flexio_dev_print. */
#include <libflexio-dev/flexio_dev.h>
