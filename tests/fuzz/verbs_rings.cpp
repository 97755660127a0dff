// The WQEs that a program writes into its rings.
#include <cstdlib>
#include <vector>

#include "device/format/mlx5_wqe.hpp"

using namespace softdpu::device;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const auto input = std::as_bytes(std::span(data, size));
    std::array<Segment, 32> segments;
    if (mlx5::decode_receive(input, segments) > size / mlx5::segment_bytes) std::abort();

    // Exactly the blocks that it counts, so that a read past them is caught.
    std::vector<std::byte> bytes(input.begin(), input.end());
    bytes.resize(std::max<size_t>(size, mlx5::block_bytes));
    bytes.resize(mlx5::Control::read(bytes.data()).blocks() * mlx5::block_bytes);
    bytes.shrink_to_fit();
    for (const Service service : {Service::reliable, Service::unreliable, Service::datagram}) {
        mlx5::SendWqe wqe;
        if (mlx5::decode_send(bytes, service, wqe) != nullptr) continue;
        uint64_t length = 0;
        for (const mlx5::SendWqe::Data& piece : std::span(wqe.data).first(wqe.data_count)) {
            length += piece.length;
            if (piece.is_inline &&
                piece.address + piece.length > wqe.control.segments * mlx5::segment_bytes)
                std::abort();
        }
        if (length != wqe.length) std::abort();
    }
    return 0;
}
