// The tables that steer frames: ports, their queues, pipes and entries. Any number of threads read
// them at once, each in a grace section. A change waits for the open sections, and keeps new ones
// out until it is made.
#pragma once

namespace softdpu::net {

/// While one lives, the tables stay as they are. Its thread must not wait for another process.
class TableReading {
public:
    TableReading();
    TableReading(const TableReading&) = delete;
    ~TableReading();

private:
    bool nested_;  ///< The thread was in a section already.
};

/// While one lives, no other thread looks at the tables, or at a queue that it found through them.
class TableChange {
public:
    TableChange();
    TableChange(const TableChange&) = delete;
    ~TableChange();
};

}  // namespace softdpu::net
