! Finding: serial in boundary
! Flags: -fno-inline
! One routine of a time step was never parallelised.
subroutine boundary(x)
  real(8) :: x
  do i = 1, 30000000
    x = x * 0.999d0 + 1
  end do
end subroutine

subroutine interior(x)
  real(8) :: x
  !$omp parallel do reduction(+:x)
  do i = 1, 30000000
    x = x * 0.998d0 + 1
  end do
end subroutine

program flow
  real(8) :: x = 0
  do n = 1, 12
    call interior(x)
    call boundary(x)
  end do
  print *, x
end program
