/* Each rank does its own number of steps, and then all meet. */
#include <mpi.h>

enum { STEPS_PER_RANK = 1000 };

static volatile int total;

static void step(void)
{
    total++;
}

static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < (rank + 1) * STEPS_PER_RANK; i++)
        step();
    meet();
    return MPI_Finalize();
}
