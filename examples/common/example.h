// What the examples share.
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <doca_ctx.h>
#include <doca_dev.h>
#include <doca_mmap.h>
#include <doca_pe.h>

/// Ends the program if `call` fails.
#define CHECK(call) check_result(call, #call, __FILE__, __LINE__)
void check_result(doca_error_t result, const char* call, const char* file, int line);

/// Zeroed memory, or the end of the program.
void* allocate(size_t size);

struct doca_dev* open_first_device(void);
/// On the DPU: what stands for the host's first function.
struct doca_dev_rep* open_first_representor(struct doca_dev* dev);

/// A started mmap over memory of this process.
struct doca_mmap* map_memory(struct doca_dev* dev, void* address, size_t length, uint32_t access);

/// These make progress until the context has arrived in its new state.
void start_context(struct doca_pe* pe, struct doca_ctx* ctx, void* user_data);
void stop_context(struct doca_pe* pe, struct doca_ctx* ctx);

#endif
