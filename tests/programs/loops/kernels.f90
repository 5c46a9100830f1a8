! As kernels.c.
subroutine triad(n, a, b, c) bind(c)
  use iso_c_binding
  integer(c_int) :: n, i
  real(c_double) :: a(n), b(n), c(n)
  do i = 1, n  ! triad
    a(i) = b(i) + 3 * c(i)
  end do
end subroutine

subroutine whole_array(n, a, b) bind(c)
  use iso_c_binding
  integer(c_int) :: n
  real(c_float) :: a(n), b(n)
  a = a * b + 1  ! whole_array
end subroutine

subroutine total(n, a, s) bind(c)
  use iso_c_binding
  integer(c_int) :: n, i
  real(c_double) :: a(n), s
  do i = 1, n  ! total
    s = s + a(i) * a(i)
  end do
end subroutine

subroutine sweep(n, a, b) bind(c)
  use iso_c_binding
  integer(c_int) :: n, i
  real(c_double) :: a(n), b(n)
  do i = 2, n  ! sweep
    a(i) = a(i) - b(i) * a(i - 1)
  end do
end subroutine

subroutine plane(n, a, b) bind(c)
  use iso_c_binding
  integer(c_int) :: n, i, j
  real(c_double) :: a(n, n), b(n, n)
  do j = 2, n - 1
    do i = 2, n - 1  ! plane
      b(i, j) = a(i - 1, j) + a(i + 1, j) - 2 * a(i, j)
    end do
  end do
end subroutine

subroutine speeds(n, u, v) bind(c)
  use iso_c_binding
  integer(c_int) :: n, i
  real(c_double) :: u(n), v(n)
  do concurrent(i=1:n)  ! speeds
    u(i) = sqrt(u(i)**2 + v(i)**2)
  end do
end subroutine

subroutine decay(n, u) bind(c)
  use iso_c_binding
  integer(c_int) :: n, i
  real(c_double) :: u(n)
  do i = 1, n  ! decay
    u(i) = 2 * exp(-u(i))
  end do
end subroutine
