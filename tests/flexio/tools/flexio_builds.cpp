// FlexIO programs, built as their own scripts build them.
#include "support/shell.hpp"

namespace softdpu::test {
namespace {

using FlexioBuild = InScratch;

TEST_F(FlexioBuild, ADeviceLibraryLinksIntoAnApplicationThatNeedsTheVerbsDevice) {
    write_file("shared.h", R"(
#if defined(__x86_64__) || defined(__aarch64__)
#include <libflexio/flexio.h>
#elif defined(__riscv)
#include <libflexio-dev/flexio_dev.h>
#include <libflexio-libc/stdio.h>
#endif
uint64_t twice(uint64_t value);
)");
    write_file("twice.c", R"(#include "shared.h"
uint64_t twice(uint64_t value) { flexio_dev_print("in %s\n", __FUNCTION__); return 2 * value; }
)");
    write_file("kernel.c", R"(#include "shared.h"
flexio_dev_rpc_handler_t entry;
__dpa_rpc__ uint64_t entry(uint64_t value) { return twice(value); }
)");
    write_file("host.c", R"(#include "shared.h"
flexio_func_t entry;
int main(void) {
    struct flexio_app_select_attr wanted = {"app"};
    struct flexio_app* app; struct flexio_process* process; struct flexio_msg_stream* stream;
    struct ibv_device** devices = ibv_get_device_list(NULL);
    flexio_msg_stream_attr_t messages = {.level = FLEXIO_MSG_DEV_INFO};
    uint64_t result;
    if (flexio_app_get(&wanted, &app) || flexio_process_create(
            getenv("LD_PRELOAD") ? ibv_open_device(*devices) : NULL, app, NULL, &process)) return 3;
    flexio_msg_stream_create(process, &messages, stdout, NULL, &stream);
    flexio_process_call(process, entry, &result, 21UL);
    printf("%lu\n", result);
    return flexio_process_destroy(process);
}
)");
    const Command dpacc{"dpacc", "-hostcc=gcc",
                        "--devicecc-options=-Wall,-Wextra,-Wpedantic,-Werror,-ffreestanding,"
                        "-mabi=lp64,-mno-relax,-mcmodel=medany,-nostdlib"};
    EXPECT_EQ(output_of(run(dpacc + Command{"twice.c", "--gen-libs", "-o", "libtwice"})), "");
    EXPECT_EQ(output_of(run(dpacc + Command{"kernel.c", "-o", "app.a", "--app-name=app",
                                            "--devicelink-options=-ltwice_device,-nostdlib",
                                            "--device-libs=-L.,-lflexio_dev"})),
              "");
    output_of(run({"gcc", "host.c", "app.a", "libtwice_host.a", "-lflexio", "-libverbs"}));
    EXPECT_EQ(output_of(run({"./a.out"}, {"--verbs", "--check", "strict"})), "in twice\n42\n");

    const Captured without = run({"./a.out"});
    EXPECT_EQ(without.status, 3);
    EXPECT_THAT(without.output, HasSubstr("softdpu run --verbs"));
    EXPECT_THAT(output_of(run({"dpacc", "--version"})),
                testing::ContainsRegex("version [0-9.]+\n"));
}

}  // namespace
}  // namespace softdpu::test
