! Rank 1 waits for rank 0 in one call of each of MPI's Fortran bindings.
module waits
    implicit none
contains
    subroutine keep_busy(rank)
        integer, intent(in) :: rank
        real :: start, now
        call cpu_time(start)
        now = start
        do while (rank == 0 .and. now - start < 0.1)
            call cpu_time(now)
        end do
    end subroutine

    subroutine with_header()
        include 'mpif.h'
        integer :: error
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end subroutine

    subroutine with_module()
        use mpi
        integer :: error, value
        value = 1
        call MPI_Bcast(value, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
    end subroutine

    subroutine with_f08()
        use mpi_f08
        type(MPI_Request) :: request
        call MPI_Ibarrier(MPI_COMM_WORLD, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
    end subroutine
end module

program bindings
    use mpi_f08
    use waits
    implicit none
    integer :: rank
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call keep_busy(rank)
    call with_header()
    call keep_busy(rank)
    call with_module()
    call keep_busy(rank)
    call with_f08()
    call MPI_Finalize()
end program
