! Writes a formatted and an unformatted file, and leaves the first for the runtime to close.
program fortran_units
  implicit none
  integer :: i
  real(8) :: field(10000) = 1
  open (10, file='formatted')
  do i = 1, 1000
    write (10, '(i9)') i
  end do
  open (11, file='unformatted', form='unformatted')
  write (11) field
  close (11)
end program fortran_units
