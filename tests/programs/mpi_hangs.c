// Usage: mpi_hangs SCENE, on four ranks. Rank 2 is at fault in each scene.
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const char* scene = argv[1];
  int rank = 0;
  int value = 0;
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Comm_rank(comm, &rank);
  if (strcmp(scene, "split") == 0) MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &comm);
  for (int i = 0; i < 3; ++i) MPI_Barrier(comm);  // barrier

  if (rank == 2) {
    if (strcmp(scene, "other") == 0) MPI_Bcast(&value, 1, MPI_INT, 2, comm);  // broadcast
    if (strcmp(scene, "killed") == 0) raise(SIGKILL);
    if (strcmp(scene, "split") == 0)
      MPI_Recv(&value, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);  // receive
    pause();
  }
  if (strcmp(scene, "nonblocking") == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);  // reduce
  pause();
}
