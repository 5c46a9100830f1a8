! Holds 16 MiB in make_grid, and allocates 20 times 1 MiB in take_step, one at a time.
module grid
  implicit none
  real(8), allocatable :: cells(:)
contains
  subroutine make_grid()
    allocate(cells(2 * 1024 * 1024))
    cells = 1
  end subroutine

  subroutine take_step()
    real(8), allocatable :: work(:)
    allocate(work(128 * 1024))
    work = cells(:size(work))
    cells(1) = sum(work)
  end subroutine
end module

program allocates
  use grid
  implicit none
  integer :: step
  call make_grid()
  do step = 1, 20
    call take_step()
  end do
  print *, cells(1)
end program
