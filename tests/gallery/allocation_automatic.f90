! Finding: allocation in flux
! Flags: -fno-inline
! A work array is allocated in each call.
subroutine flux(n, x)
  real(8), allocatable, volatile :: work(:)
  real(8) :: x
  allocate (work(n))
  work(1) = x
  x = work(1) + 1
  deallocate (work)
end subroutine

program cells
  real(8) :: x = 0, seconds = 0
  do while (seconds < 0.8)
    do i = 1, 100000
      call flux(500 + mod(i, 7), x)
    end do
    call cpu_time(seconds)
  end do
  print *, x
end program
