! Two ranks make the same calls through each of the three Fortran bindings.
subroutine with_header(other)
  implicit none
  include 'mpif.h'
  integer, intent(in) :: other
  integer :: ierror
  integer :: request
  double precision :: sent(10), received(100)
  sent = 1
  call MPI_Irecv(received, 100, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, request, ierror)
  call MPI_Send(sent, 10, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, received, 3, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, ierror)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
end subroutine

subroutine with_module(other)
  use mpi
  implicit none
  integer, intent(in) :: other
  integer :: ierror
  integer :: request
  double precision :: sent(10), received(100)
  sent = 1
  call MPI_Irecv(received, 100, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, request, ierror)
  call MPI_Send(sent, 10, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, received, 3, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, ierror)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
end subroutine

subroutine with_f08(other)
  use mpi_f08
  implicit none
  integer, intent(in) :: other
  integer :: ierror
  type(MPI_Request) :: request
  double precision :: sent(10), received(100)
  sent = 1
  call MPI_Irecv(received, 100, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, request, ierror)
  call MPI_Send(sent, 10, MPI_DOUBLE_PRECISION, other, 0, MPI_COMM_WORLD, ierror)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, received, 3, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, ierror)
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
end subroutine

program three_bindings
  use mpi_f08
  implicit none
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call with_header(1 - rank)
  call with_module(1 - rank)
  call with_f08(1 - rank)
  call MPI_Finalize()
end program
