// Resource files divide a real card's execution units among applications. Here every application
// has all the units to itself.
#include <libflexio/flexio.h>

#include "doca/common/object/entry.hpp"

namespace {

constexpr std::string_view resource_files =
    "FlexIO resource files; every execution unit is available without one";

}  // namespace

flexio_status flexio_resources_create(const char* /*key*/, const char* /*text*/, size_t /*length*/,
                                      flexio_resource** /*resource*/) {
    UNSUPPORTED(resource_files);
    return FLEXIO_STATUS_FAILED;
}

flexio_status flexio_resources_destroy(flexio_resource* /*resource*/) {
    UNSUPPORTED(resource_files);
    return FLEXIO_STATUS_FAILED;
}

int flexio_resources_get_eugs_num(flexio_resource* /*resource*/) {
    UNSUPPORTED(resource_files);
    return 0;
}

int flexio_resources_get_eus_num(flexio_resource* /*resource*/) {
    UNSUPPORTED(resource_files);
    return 0;
}

uint32_t* flexio_resources_get_eus(flexio_resource* /*resource*/) {
    UNSUPPORTED(resource_files);
    return nullptr;
}
