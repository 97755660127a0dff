// From the start of a program to its exit.
#include "../peers.hpp"
#include "base/subprocess.hpp"

namespace softdpu::bench {
namespace {

double milliseconds_to_run(const char* program) {
    return microseconds_each([&] {
               if (wait_for_exit(spawn({program})) != 0)
                   throw std::runtime_error("the program failed");
           }) /
           1e3;
}

const Rows startup_rows([] {
    return and_with_checks(
        {{"ms",
          {"Start to exit, one DPA kernel", [] { return milliseconds_to_run(BENCH_ONE_KERNEL); }},
          {"an empty C++ program", [] { return milliseconds_to_run(BENCH_EMPTY); }},
          {.at_most = 5}}});
});

}  // namespace
}  // namespace softdpu::bench
