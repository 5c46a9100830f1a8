! Two OpenMP threads on each rank. Rank 0 has twice the work of the others, which wait for it in `exchange`.
module solver
   use, intrinsic :: iso_c_binding, only: c_int, c_long
   use mpi
   implicit none
   private
   public :: relax, exchange

   interface
      integer(c_int) function clock_gettime(clock, time) bind(c)
         import :: c_int, c_long
         integer(c_int), value :: clock
         integer(c_long), intent(out) :: time(2)
      end function clock_gettime
   end interface

contains

   real function thread_seconds()
      integer(c_int), parameter :: thread_cpu_clock = 3
      integer(c_long) :: time(2)
      if (clock_gettime(thread_cpu_clock, time) /= 0) error stop 'no clock'
      thread_seconds = real(time(1)) + real(time(2))*1e-9
   end function thread_seconds

   subroutine flux(seconds)
      real, intent(in) :: seconds
      real, volatile :: x
      real :: start
      integer :: i
      x = 1
      start = thread_seconds()
      do while (thread_seconds() - start < seconds)
         do i = 1, 100000
            x = x*0.5 + 1
         end do
      end do
   end subroutine flux

   subroutine relax(seconds)
      real, intent(in) :: seconds
      !$omp parallel num_threads(2)
      call flux(seconds)
      !$omp end parallel
   end subroutine relax

   subroutine exchange(rank, total)
      integer, intent(in) :: rank
      integer, intent(out) :: total
      integer :: error
      call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
   end subroutine exchange
end module solver

program hybrid
   use mpi
   use solver
   implicit none
   integer :: rank, total, provided, error
   call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
   call relax(merge(0.4, 0.2, rank == 0))
   call exchange(rank, total)
   if (rank == 0) print '(a, i0)', 'sum ', total
   call MPI_Finalize(error)
end program hybrid
