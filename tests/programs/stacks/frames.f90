! Automatic arrays beside wide vectors, for which gfortran realigns the stack.
subroutine all_shapes(n) bind(c)
  use iso_c_binding
  integer(c_size_t), value :: n
  real(8) :: work(n), fixed(16)
  real(8), volatile :: total
  integer :: i
  fixed = [(real(i * n, 8), i = 1, 16)]
  work = 1
  call smooth(work, fixed, int(n))
  total = sum(work) + sum(fixed)
end subroutine

subroutine smooth(values, weights, n)
  integer :: n
  real(8) :: values(n), weights(16), copy(n), scaled(16)
  scaled = weights * 3
  copy = values * 2
  if (n > 8) call blend(copy, scaled, n)
  values = values + copy
  weights = weights + scaled
end subroutine

subroutine blend(values, weights, n)
  integer :: n
  real(8) :: values(n), weights(16)
  values = values * sum(weights)
  weights = weights + values(1)
end subroutine
