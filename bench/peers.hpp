// The figures that several rows are held against.
#pragma once

#include "row.hpp"

namespace softdpu::bench {

/// ucx_perftest over shared memory, between two processes unless the name says otherwise.
double ucx_latency_microseconds(uint64_t iterations = 500'000, size_t size = 8);
double ucx_million_messages(size_t size);
double ucx_million_messages_in_loopback(size_t size);
double ucx_gigabytes(size_t size);

double memcpy_gigabytes(size_t size);

/// The same rows, and after each one the same work under the default checks, against itself with
/// them off. `slowdown` bounds the time that the checks may cost; 0 is no bound.
std::vector<Row> and_with_checks(const std::vector<Row>& rows, double slowdown = 0);

/// For peers that listen on every address: gives this process a network with nothing but loopback.
void enter_private_network();

/// DOCA RDMA's writes of 1 MiB to ordinary memory, in transport.cpp.
double doca_write_gigabytes();

/// Confines this process, and those that it starts, to one processor.
void pin_to_one_processor();

}  // namespace softdpu::bench
