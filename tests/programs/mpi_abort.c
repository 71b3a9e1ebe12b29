// Rank N makes N + 1 calls. Then rank 1 aborts, and the launcher kills the others as they wait.
#include <CL/cl.h>
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i <= rank; ++i) clFinish(NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) abort();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
