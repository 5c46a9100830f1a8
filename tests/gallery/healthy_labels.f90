! Writes numbers into strings, through the same functions as it would into a file. That is no I/O.
program labels
    implicit none
    character(20) :: label
    real :: seconds
    integer :: i

    seconds = 0
    do while (seconds < 0.6)
        do i = 1, 10000
            write (label, '(i0)') i
        end do
        call cpu_time(seconds)
    end do
    print *, label
end program
