#include "doca/sha/sha.hpp"

namespace softdpu::doca {
namespace {

// Fetched once, because OpenSSL would otherwise look the algorithm up for every task.
const EVP_MD* implementation(doca_sha_algorithm algorithm) {
    static const std::array<const EVP_MD*, 3> all{EVP_MD_fetch(nullptr, "SHA1", nullptr),
                                                  EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                                  EVP_MD_fetch(nullptr, "SHA512", nullptr)};
    return all.at(algorithm);
}

void require_hashed(int result) {
    if (result != 1)
        throw diag::Failure(diag::unsupported, "this system's OpenSSL refuses the algorithm");
}

}  // namespace

doca_sha_algorithm checked_algorithm(doca_sha_algorithm algorithm) {
    return in_range(algorithm, DOCA_SHA_ALGORITHM_SHA1, DOCA_SHA_ALGORITHM_SHA512, "the algorithm");
}

ShaSizes sizes_of(doca_sha_algorithm algorithm) {
    constexpr std::array<ShaSizes, 3> all{{{20, 64}, {32, 64}, {64, 128}}};
    return all.at(checked_algorithm(algorithm));
}

void Digest::begin(doca_sha_algorithm algorithm) {
    if (!state_) throw std::bad_alloc();
    require_hashed(EVP_DigestInit_ex(state_.get(), implementation(algorithm), nullptr));
}

void Digest::add(Computation::Input input) {
    require_hashed(EVP_DigestUpdate(state_.get(), input.data(), input.size()));
}

uint64_t Digest::end(Computation::Output output) {
    unsigned length = 0;
    require_hashed(EVP_DigestFinal_ex(state_.get(), output.data(), &length));
    return length;
}

Computation::Plan Hash::plan(RequestBuilder& builder) {
    builder.limit_length(Sha::max_source_bytes);
    algorithm_ = arguments.algorithm;
    return {.room = sizes_of(algorithm_).digest};
}

uint64_t Hash::compute(Input input, Output output) {
    digest_.begin(algorithm_);
    digest_.add(input);
    return digest_.end(output);
}

HashArguments& PartialHash::configure() {
    if (arguments.begun || in_flight()) {
        refuse_state(as_task.subject(), "the task has begun a message; reset it first");
    }
    return arguments;
}

void PartialHash::reset() {
    if (in_flight()) refuse_state(as_task.subject(), "the task is in flight");
    arguments.begun = arguments.last_part = arguments.has_result = false;
}

Computation::Plan PartialHash::plan(RequestBuilder& builder) {
    const ShaSizes sizes = sizes_of(arguments.algorithm);
    builder.limit_length(Sha::max_source_bytes);
    if (arguments.has_result) {
        builder.refuse(diag::accelerator_input,
                       "the message has had its final part; reset the task to begin another",
                       as_task.subject());
    } else if (!arguments.last_part && builder.request.length % sizes.block != 0) {
        builder.refuse(diag::accelerator_input,
                       fmt::format("a part that is not the final one has {} bytes, which is no "
                                   "multiple of the {}-byte block",
                                   builder.request.length, sizes.block),
                       as_task.subject());
    } else if (arguments.last_part && !arguments.begun) {
        diag::report({diag::accelerator_input,
                      "the first part is also the final one, which the card leaves undefined; use "
                      "a plain hash task",
                      builder.request.origin, as_task.subject(), diag::Severity::warning});
    }
    submitted_ = arguments;
    return {.room = sizes.digest};
}

uint64_t PartialHash::compute(Input input, Output output) {
    if (!submitted_.begun) digest_.begin(submitted_.algorithm);
    digest_.add(input);
    return submitted_.last_part ? digest_.end(output) : 0;
}

void PartialHash::succeeded() {
    arguments.begun = true;
    arguments.has_result = submitted_.last_part;
}

}  // namespace softdpu::doca
