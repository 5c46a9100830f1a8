! Finding: io in dump
! Flags: -fno-inline
! A field is written as text, one value at a time.
subroutine dump(field)
  real(8) :: field(10000)
  rewind (10)
  do i = 1, size(field)
    write (10, '(es24.16)') field(i)
  end do
end subroutine

program snapshots
  real(8) :: field(10000), seconds = 0
  open (10, file='field')
  do while (seconds < 0.8)
    call random_number(field)
    call dump(field)
    call cpu_time(seconds)
  end do
end program
