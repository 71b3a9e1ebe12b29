// Rank 0 feeds a device, and waits after each launch for rank 1, which is slow.
#include <mpi.h>
#include <unistd.h>

#include "saxpy.h"

static void feed(int rounds) {
  const Saxpy saxpy = open_saxpy();
  for (int round = 0; round < rounds; ++round) {
    CHECK(launch(saxpy.gpu.queue, saxpy.kernel, NULL, NULL));
    CHECK(clFinish(saxpy.gpu.queue));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  close_saxpy(saxpy);
}

int main(int argc, char** argv) {
  enum { rounds = 10 };
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) feed(rounds);
  for (int round = 0; rank != 0 && round < rounds; ++round) {
    usleep(30000);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
