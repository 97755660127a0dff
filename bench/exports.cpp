// What exporting costs, as the number of live exports grows.
#include "base/bytes.hpp"
#include "row.hpp"
#include "support/api.hpp"

namespace softdpu::bench {
namespace {

double milliseconds_to_export_and_destroy(size_t count) {
    const test::Card card;
    test::Memory(card, "joins the lab", test::pci_access).export_pci();
    std::vector<std::string> buffers(count, std::string(12 * KiB, 'x'));
    const Time start = Clock::now();
    {
        std::deque<test::Memory> live;
        for (std::string& buffer : buffers)
            live.emplace_back(card, buffer.data(), buffer.size(), test::pci_access).export_pci();
    }
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

const Rows export_rows([] {
    return std::vector<Row>{
        {"ms",
         {"10,000 exports of 12 KiB", [] { return milliseconds_to_export_and_destroy(10'000); }},
         {"1,000", [] { return milliseconds_to_export_and_destroy(1'000); }},
         {.at_most = 12}}};
});

}  // namespace
}  // namespace softdpu::bench
