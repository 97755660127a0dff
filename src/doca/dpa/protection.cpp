#include "doca/dpa/protection.hpp"

#include "diag/switches.hpp"

namespace softdpu::doca::protection {

const ProtectionKey& heap_key() {
    static const ProtectionKey key(diag::on(diag::strict_checks));
    return key;
}

}  // namespace softdpu::doca::protection
