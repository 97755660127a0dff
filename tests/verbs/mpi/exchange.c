// Every rank sends every other a message of each size class, and checks each word that it gets.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned word_for(int from, int to, size_t index) {
    return (unsigned)(from * 1000003 + to * 10007) + (unsigned)index * 31U;
}

static long count_wrong_words(int rank, int ranks, size_t words) {
    unsigned* out = calloc(2 * words * (size_t)ranks, sizeof *out);
    if (out == NULL) abort();
    unsigned* in = out + words * (size_t)ranks;
    for (size_t i = 0; i < words * (size_t)ranks; ++i)
        out[i] = word_for(rank, (int)(i / words), i % words);
    MPI_Alltoall(out, (int)words, MPI_UNSIGNED, in, (int)words, MPI_UNSIGNED, MPI_COMM_WORLD);
    long wrong = 0;
    for (size_t i = 0; i < words * (size_t)ranks; ++i)
        wrong += in[i] != word_for((int)(i / words), rank, i % words);
    free(out);
    return wrong;
}

int main(int argc, char** argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long own[2] = {0, rank + 1};
    for (size_t words = 1; words <= 1 << 20; words *= 4)
        own[0] += count_wrong_words(rank, ranks, words);
    long sums[2] = {0};
    MPI_Allreduce(own, sums, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d ranks, %ld wrong words, and the ranks add up to %ld\n", ranks, sums[0], sums[1]);
    MPI_Finalize();
    return sums[0] != 0 || sums[1] != ranks * (ranks + 1) / 2;
}
