! Finding: unoptimised in relax
! Flags: -O0
subroutine relax(grid)
  real(8) :: grid(200, 200)
  do j = 2, 199
    do i = 2, 199
      grid(i, j) = 0.5d0 * (grid(i, j - 1) + grid(i, j + 1))
    end do
  end do
end subroutine

program plate
  real(8) :: grid(200, 200) = 1, seconds = 0
  do while (seconds < 0.6)
    call relax(grid)
    call cpu_time(seconds)
  end do
end program
