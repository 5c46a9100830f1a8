subroutine shaped(a, b)
  real(8) :: a(:), b(:)
  a = 3 * a - b
end subroutine

subroutine across(a, n)
  real(8) :: a(n, n)
  a(1, :) = 3 * a(1, :)
end subroutine

subroutine team(a, b, n)
  real(8) :: a(n, n), b(n, n)
  !$omp parallel do
  do j = 1, n  ! outer
    do i = 2, n  ! inner
      a(i, j) = b(i, j) - b(i - 1, j)
    end do
  end do
end subroutine
