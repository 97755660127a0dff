#include "doca/dma/dma.hpp"

#include "doca/common/quick_posting.hpp"

namespace softdpu::doca {

doca_error_t Memcpy::post(const Submission& submission) {
    const auto& dma = static_cast<Dma&>(context());
    if (submission.flush &&
        QuickPosting::copy(*this, dma.device, dma.work_queue(), arguments.source,
                           arguments.destination, dma.limits.dma_task_bytes))
        return DOCA_SUCCESS;
    const Posting::Use use{dma.limits.buf_list_length};
    Posting posting(*this, submission, dma.device, device::Op::copy);
    posting.request.length = posting.add_sources(arguments.source, use);
    if (posting.request.length == 0) {
        posting.refuse(diag::buf_empty_source, "the source of this copy has no data",
                       live<Buf>(arguments.source).handle.subject());
    }
    posting.limit_length(dma.limits.dma_task_bytes);
    posting.add_destinations(arguments.destination, use, posting.request.length);
    return posting.post_to(dma.work_queue());
}

void Memcpy::finish(const device::Completion& completion) {
    append_result(arguments.destination, completion.length);
}

}  // namespace softdpu::doca
