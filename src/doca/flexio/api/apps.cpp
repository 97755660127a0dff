#include "doca/dpa/app.hpp"
#include "doca/flexio/process.hpp"

using namespace softdpu;
using namespace softdpu::doca;
using namespace softdpu::doca::flexio;

namespace {

/// Those that are loaded. A forked child has them too.
struct Apps {
    static Apps& get() {
        static Apps& apps = *new Apps;
        return apps;
    }

    SpinLock lock;
    std::vector<doca_dpa_app*> all;
};

}  // namespace

// The constructor and the destructor of each application that dpacc has made call this.
extern "C" void softdpu_dpa_app_loaded(doca_dpa_app* app, int loaded) {
    Apps& apps = Apps::get();
    const std::lock_guard lock(apps.lock);
    std::erase(apps.all, app);
    if (loaded != 0) apps.all.push_back(app);
}

flexio_status flexio_version_set(uint64_t /*version*/) {
    IGNORE_SETTING("the version; every one has all the calls");
    return FLEXIO_STATUS_SUCCESS;
}

flexio_status flexio_app_get(flexio_app_select_attr* attributes, flexio_app** app) {
    return status_of(__func__, [&] {
        const std::string_view name =
            non_null(non_null(attributes, "the attributes")->app_name, "the name");
        Apps& apps = Apps::get();
        const std::lock_guard lock(apps.lock);
        std::string others;
        for (doca_dpa_app* loaded : apps.all) {
            if (loaded->name == name) {
                out(app) = reinterpret_cast<flexio_app*>(loaded);
                return;
            }
            others += fmt::format("{} {}", others.empty() ? "; it has" : ",", loaded->name);
        }
        throw Violation(diag::argument_invalid, DOCA_ERROR_NOT_FOUND,
                        fmt::format("the program has no application '{}'{}", name, others), {},
                        "give dpacc that name as --app-name, and link its archive");
    });
}

const char* flexio_app_get_name(flexio_app* app) {
    return entry_value(__func__,
                       [&] { return checked_app(reinterpret_cast<doca_dpa_app*>(app)).name; });
}
