#pragma once

#include "fabric/remote/transport.hpp"

namespace softdpu::fabric {

/// RFC 2104 over SHA-256. Unlike OpenSSL's HMAC, it still works after OpenSSL's exit handler has
/// run, when a handshake may yet be under way.
Transport::Signature hmac_sha256(std::string_view secret, Bytes text);

}  // namespace softdpu::fabric
