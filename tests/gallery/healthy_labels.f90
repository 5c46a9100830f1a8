! Writes numbers into strings, through the same functions as it would into a file. That is no I/O,
! though the same code also writes some binary data.
program labels
    implicit none
    character(20) :: label
    real :: seconds
    integer :: i
    integer, save :: field(1000000)

    seconds = 0
    do while (seconds < 0.6)
        do i = 1, 10000
            write (label, '(i0)') i
        end do
        call cpu_time(seconds)
    end do
    field = len_trim(label)
    open (10, file='field', form='unformatted')
    write (10) field
end program
