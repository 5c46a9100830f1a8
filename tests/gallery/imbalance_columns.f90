! Finding: imbalance in chemistry
! Flags: -fno-inline
! Rank 0 has four times the columns.
subroutine chemistry(x, columns)
  real(8) :: x
  integer :: columns
  do i = 1, columns * 8000000
    x = x * 0.999d0 + 1
  end do
end subroutine

program weather
  use mpi
  real(8) :: x = 0, total
  integer :: rank, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do n = 1, 16
    call chemistry(x, 4 - 3 * rank)
    call MPI_Allreduce(x, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
