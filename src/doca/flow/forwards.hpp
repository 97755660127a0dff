// Where a hit or a miss leads, and where the card lets it lead.
#pragma once

#include "doca/flow/neutral.hpp"
#include "net/pipeline/pipe.hpp"

namespace softdpu::doca {

class FlowPipe;

/// In all of these, `forward` may be null.
bool left_to_entries(const neutral::Forward* forward);

/// Also reports a forward that the card would not follow from `from`. It takes Flow's lock.
/// Queues are costly to check, so they need a `close_look`.
net::Forward forward_of(const FlowPipe& from, const neutral::Forward* forward,
                        bool close_look = true);

/// The same for a miss. `refusal` is the code for one that the card refuses.
net::Forward miss_of(const FlowPipe& from, const neutral::Forward* forward, doca_error_t refusal);

/// For a forward that is given before the pipes that will follow it. Where it leads counts as
/// reached. These two take Flow's lock.
net::Forward early_forward(const neutral::Forward& forward, const net::Port* owner);
net::Mirror mirror_for(uint32_t id, const neutral::Mirror& config);

/// The lookup of a hash pipe with these algorithms, unless a forward chooses another of them.
net::Pipe::Lookup hash_lookup(uint32_t algorithms);

/// Reports an entry that gives no forward where its pipe asks for one, or another than the pipe's.
void check_entry_forward(const FlowPipe& pipe, const neutral::Forward* forward);

}  // namespace softdpu::doca
