// An MPI program that hands an allreduce to its DPU, counts primes meanwhile, and then checks the
// sums against MPI's own.
//
//     UROM_PLUGIN_PATH=plugins softdpu run -- mpirun -n 3 allreduce
#include <doca_urom.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "allreduce.h"
#include "example.h"

enum { rounds = 4, count = 100003, message_size = 1 << 20 };

static doca_error_t begin_allgather(void* own, void* all, size_t length, void* communicator,
                                    void** request) {
    *request = allocate(sizeof(MPI_Request));
    MPI_Iallgather(own, (int)length, MPI_BYTE, all, (int)length, MPI_BYTE, *(MPI_Comm*)communicator,
                   *request);
    return DOCA_SUCCESS;
}

static doca_error_t test_allgather(void* request) {
    int done = 0;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done ? DOCA_SUCCESS : DOCA_ERROR_IN_PROGRESS;
}

static doca_error_t free_allgather(void* request) {
    free(request);
    return DOCA_SUCCESS;
}

static uint64_t find_plugin(struct doca_urom_service* service) {
    const struct doca_urom_service_plugin_info* plugins = NULL;
    size_t listed = 0;
    CHECK(doca_urom_service_get_plugins_list(service, &plugins, &listed));
    for (size_t i = 0; i < listed; ++i) {
        if (strcmp(plugins[i].plugin_name, ALLREDUCE_PLUGIN) == 0 &&
            plugins[i].version == allreduce_version)
            return plugins[i].id;
    }
    fprintf(stderr, "the DPU has no %s of version %d\n", ALLREDUCE_PLUGIN, allreduce_version);
    exit(1);
}

static void on_summed(struct doca_urom_worker_cmd_task* task, union doca_data sums,
                      union doca_data unused) {
    (void)unused;
    CHECK(doca_task_get_status(doca_urom_worker_cmd_task_as_task(task)));
    void* data = NULL;
    CHECK(doca_buf_get_data(doca_urom_worker_cmd_task_get_response(task), &data));
    memcpy(sums.ptr, data, count * sizeof(int64_t));
    CHECK(doca_urom_worker_cmd_task_release(task));
}

static void offload(struct doca_urom_worker* worker, uint64_t plugin,
                    const struct allreduce_command* header, const int64_t* values, void* sums) {
    struct doca_urom_worker_cmd_task* task = NULL;
    CHECK(doca_urom_worker_cmd_task_allocate_init(worker, plugin, &task));
    struct doca_buf* payload = doca_urom_worker_cmd_task_get_payload(task);
    struct allreduce_command* command = NULL;
    CHECK(doca_buf_get_data(payload, (void**)&command));
    CHECK(doca_buf_set_data(payload, command, sizeof *command + count * sizeof *values));
    *command = *header;
    memcpy(command->values, values, count * sizeof *values);
    doca_urom_worker_cmd_task_set_cb(task, on_summed);
    doca_task_set_user_data(doca_urom_worker_cmd_task_as_task(task),
                            (union doca_data){.ptr = sums});
    CHECK(doca_task_submit(doca_urom_worker_cmd_task_as_task(task)));
}

static bool is_prime(uint64_t number) {
    for (uint64_t divisor = 2; divisor * divisor <= number; ++divisor) {
        if (number % divisor == 0) return false;
    }
    return true;
}

/// Returns how many sums differ from MPI's.
static int sum_and_check(struct doca_pe* pe, struct doca_urom_worker* worker, uint64_t plugin,
                         uint32_t rank, uint32_t ranks) {
    static int64_t values[rounds][count], offloaded[rounds][count], expected[count];
    for (uint32_t round = 0; round < rounds; ++round) {
        for (int64_t i = 0; i < count; ++i) values[round][i] = (i * i + round) * (rank + 1) - 7 * i;
        const struct allreduce_command header = {rank, ranks, round, count};
        offload(worker, plugin, &header, values[round], offloaded[round]);
    }
    unsigned primes = 0;
    for (uint64_t number = 2, summed = 0; summed < rounds; ++number) {
        primes += is_prime(number);
        summed += doca_pe_progress(pe);
    }

    int wrong = 0;
    for (int round = 0; round < rounds; ++round) {
        MPI_Allreduce(values[round], expected, count, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
        for (int i = 0; i < count; ++i) wrong += offloaded[round][i] != expected[i];
    }
    printf("rank %u of %u: %d of %d sums differ from MPI_Allreduce; found %u primes meanwhile\n",
           rank, ranks, wrong, rounds * count, primes);
    return wrong;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);

    struct doca_dev* dev = open_first_device();
    struct doca_pe* pe = NULL;
    CHECK(doca_pe_create(&pe));

    struct doca_urom_service* service = NULL;
    CHECK(doca_urom_service_create(&service));
    CHECK(doca_urom_service_set_dev(service, dev));
    CHECK(doca_urom_service_set_max_comm_msg_size(service, message_size));
    start_context(pe, doca_urom_service_as_ctx(service), NULL);
    const uint64_t plugin = find_plugin(service);

    struct doca_urom_worker* worker = NULL;
    CHECK(doca_urom_worker_create(&worker));
    CHECK(doca_urom_worker_set_service(worker, service));
    CHECK(doca_urom_worker_set_id(worker, DOCA_UROM_WORKER_ID_ANY));
    CHECK(doca_urom_worker_set_plugins(worker, plugin));
    CHECK(doca_urom_worker_set_max_inflight_tasks(worker, rounds));
    start_context(pe, doca_urom_worker_as_ctx(worker), NULL);

    struct doca_urom_domain* domain = NULL;
    struct doca_urom_domain_oob_coll collective = {
        begin_allgather, test_allgather, free_allgather, &world, (uint32_t)ranks, (uint32_t)rank};
    uint64_t member = (uint64_t)rank;
    CHECK(doca_urom_domain_create(&domain));
    CHECK(doca_urom_domain_set_oob(domain, &collective));
    CHECK(doca_urom_domain_set_workers(domain, &member, &worker, 1));
    start_context(pe, doca_urom_domain_as_ctx(domain), NULL);

    const int wrong = sum_and_check(pe, worker, plugin, (uint32_t)rank, (uint32_t)ranks);

    stop_context(pe, doca_urom_domain_as_ctx(domain));
    CHECK(doca_urom_domain_destroy(domain));
    stop_context(pe, doca_urom_worker_as_ctx(worker));
    CHECK(doca_urom_worker_destroy(worker));
    stop_context(pe, doca_urom_service_as_ctx(service));
    CHECK(doca_urom_service_destroy(service));
    CHECK(doca_pe_destroy(pe));
    CHECK(doca_dev_close(dev));
    MPI_Finalize();
    return wrong == 0 ? 0 : 1;
}
