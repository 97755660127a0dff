// Kills one end of each pair again and again, and watches what the other end holds. Then the two
// ends change places.
#include <random>
#include <thread>

#include "base/wait.hpp"
#include "soak/workers.hpp"
#include "support/footprint.hpp"
#include "support/shell.hpp"

namespace softdpu::test::soak {
namespace {

using Random = std::mt19937;

class Pair {
public:
    virtual ~Pair() = default;
    /// Kills this end, if it is running, and starts it again.
    virtual void restart(size_t end, Random& random) = 0;
    /// Returns once both ends have done more work, and found it right.
    virtual void prove_sound() = 0;
    /// 0 if this end does not outlive the other.
    virtual pid_t lasting_process(size_t end) const = 0;
};

class Workers final : public Pair {
public:
    struct End {
        Child::Body body;
        std::string variable;
    };
    Workers(End first, End second) : ends_{std::move(first), std::move(second)} {}

    void restart(size_t end, Random& random) override {
        if (children_.at(end)) {
            EXPECT_EQ(children_[end]->kill(), 128 + SIGKILL);
        }
        children_[end] = std::make_unique<Child>(
            ends_[end].body, Command{ends_[end].variable, fmt::format("SEED={}", random())});
    }

    void prove_sound() override {
        for (const auto& child : children_) child->meet();
    }

    pid_t lasting_process(size_t end) const override { return children_.at(end)->pid(); }

private:
    std::array<End, 2> ends_;
    std::array<std::unique_ptr<Child>, 2> children_;
};

/// The example drive and QEMU's driver, which would wait for ever for a drive that has died.
class DriveAndDriver final : public Pair {
public:
    DriveAndDriver() { std::filesystem::resize_file(write_file(disk_, ""), 16 * MiB); }

    void restart(size_t end, Random& /*random*/) override {
        if (end == 0) {
            if (drive_) {
                EXPECT_EQ(drive_->kill(), 128 + SIGKILL) << drive_->output;
            }
            load_.reset();
            drive_ = std::make_unique<Program>(Command{sdk + "/bin/softdpu-nvme", disk_},
                                               Command{"SOFTDPU_SIDE=dpu"});
            drive_->await_line(url);
        }
        start_load();
    }

    void prove_sound() override {
        load_.reset();
        const std::string check = fmt::format("read -P {} 8M 1M", flushed_);
        flushed_ = flushed_ % 255 + 1;
        Program probe(driver({"qemu-io", "-f", "raw", "-c", check, "-c",
                              fmt::format("write -P {} 8M 1M", flushed_), "-c", "flush", url}));
        EXPECT_EQ(probe.finish(), 0) << probe.output;
        start_load();
    }

    pid_t lasting_process(size_t end) const override { return end == 0 ? drive_->pid() : 0; }

private:
    static constexpr const char* url = "nvme://0000:d0:00.0/1";

    static Command driver(const Command& command) {
        return Command{softdpu_tool, "run", "--side", "host", "--vfio", "--"} + command;
    }

    // A step of the disk's size keeps it at the first block.
    void start_load() {
        load_.reset();
        load_ =
            std::make_unique<Program>(driver({"qemu-img", "bench", "-w", "-f", "raw", "-s", "64k",
                                              "-S", "16M", "-c", "2000000000", "-d", "8", url}));
    }

    std::string disk_ = scratch_directory() + "/disk";
    std::unique_ptr<Program> drive_;
    std::unique_ptr<Program> load_;
    int flushed_ = 0;
};

/// Compares the least of the last quarter of each series with the least of its second quarter.
class Growth {
public:
    void sample(const std::string& name, int64_t value, int64_t tolerance) {
        series_[{name, tolerance}].push_back(value);
    }

    void judge() const {
        for (const auto& [key, values] : series_) {
            const auto quarter = static_cast<std::ptrdiff_t>(values.size() / 4);
            if (quarter < 10) continue;  // Pools are still filling.
            const int64_t early =
                *std::min_element(values.begin() + quarter, values.begin() + 2 * quarter);
            const int64_t late = *std::min_element(values.end() - quarter, values.end());
            fmt::print("  {:<32} {:>6} -> {:>6}\n", key.first, early, late);
            EXPECT_LE(late, early + key.second) << key.first;
        }
    }

private:
    std::map<std::pair<std::string, int64_t>, std::vector<int64_t>> series_;
};

using Pairs = std::map<std::string, std::unique_ptr<Pair>>;

Pairs make_pairs() {
    using End = Workers::End;
    Pairs pairs;
    pairs["rdma"] = std::make_unique<Workers>(End{rdma_server, "SOFTDPU_NODE=1"},
                                              End{rdma_client, "SOFTDPU_NODE=2"});
    pairs["comch"] = std::make_unique<Workers>(End{comch_server, "SOFTDPU_SIDE=dpu"},
                                               End{comch_client, "SOFTDPU_SIDE=host"});
    pairs["memory"] = std::make_unique<Workers>(End{memory_peer, "SOFTDPU_SIDE=dpu"},
                                                End{memory_owner, "SOFTDPU_SIDE=host"});
    pairs["ethernet"] = std::make_unique<Workers>(End{ethernet_station, "SOFTDPU_NODE=3"},
                                                  End{ethernet_station, "SOFTDPU_NODE=4"});
#ifdef WITH_VERBS
    pairs["verbs"] = std::make_unique<Workers>(End{verbs_server, "SOFTDPU_NODE=5"},
                                               End{verbs_client, "SOFTDPU_NODE=6"});
#endif
    if (softdpu({"env", "--vfio"}).status == 0) pairs["nvme"] = std::make_unique<DriveAndDriver>();
    return pairs;
}

void keep_killing(const Pairs& pairs, size_t victim, Duration length, Random& random) {
    const Time end = Clock::now() + length;
    Growth growth;
    int kills = 0;
    for (int turn = 0; (turn < 4 || Clock::now() < end) && !testing::Test::HasFailure(); ++turn) {
        for (const auto& [name, pair] : pairs) {
            SCOPED_TRACE(name);
            // The pause picks the moment. A second kill finds the process starting up.
            do {
                std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
                pair->restart(victim, random);
                ++kills;
            } while (random() % 3 == 0);
            ASSERT_NO_THROW(pair->prove_sound());
            if (const pid_t survivor = pair->lasting_process(1 - victim)) {
                // The memory of destroyed handles fills slowly, to at most 2.6 MiB.
                growth.sample(name + ", KiB", kibibytes_of(survivor), 3072);
                growth.sample(name + ", descriptors", descriptors_of(survivor), 3);
                growth.sample(name + ", threads", threads_of(survivor), 2);
            }
        }
        growth.sample("lab files",
                      count_files(environment("SOFTDPU_RUNTIME_DIR") + "/softdpu/default"), 3);
    }
    fmt::print("{} kills of the {}\n", kills, victim == 0 ? "servers" : "clients");
    growth.judge();
}

TEST(Soak, KillsCauseNoCorruptionHangOrGrowth) {
    const int seed = GTEST_FLAG_GET(random_seed);
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(seed);
    const Duration length = std::chrono::seconds(std::stoi("0" + environment("SOAK_SECONDS")));
    const Pairs pairs = make_pairs();
    for (const auto& [name, pair] : pairs) {
        for (const size_t end : {0, 1}) pair->restart(end, random);
    }
    for (const size_t victim : {1, 0}) keep_killing(pairs, victim, length / 2, random);
}

}  // namespace
}  // namespace softdpu::test::soak
