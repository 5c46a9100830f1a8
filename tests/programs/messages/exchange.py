"""Two ranks swap 5 buffers of 24 bytes each way, and rank 0 broadcasts 1,000 bytes."""
from mpi4py import MPI

world = MPI.COMM_WORLD
for _ in range(5):
    request = world.Irecv(bytearray(100), 1 - world.rank)
    world.Send(bytes(24), 1 - world.rank)
    request.Wait()
world.Bcast(bytearray(1000))
