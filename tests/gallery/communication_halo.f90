! Finding: communication in exchange
! Needs idle CPUs
! Flags: -fno-inline
! The whole field is sent where its edge would do.
subroutine exchange(field, copy, n, other)
  use mpi
  real(8) :: field(n), copy(n)
  integer :: other, error
  call MPI_Sendrecv(field, n, MPI_DOUBLE_PRECISION, other, 0, copy, n, MPI_DOUBLE_PRECISION, other, 0, &
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  field(1) = copy(n)
end subroutine

program ocean
  use mpi
  integer, parameter :: n = 1000000
  real(8), save :: field(n), copy(n)
  real(8) :: start, seconds = 0
  integer :: rank, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  field = rank
  start = MPI_Wtime()
  do while (seconds < 1.2)
    do i = 1, 10
      call exchange(field, copy, n, 1 - rank)
    end do
    seconds = MPI_Wtime() - start
    call MPI_Bcast(seconds, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
