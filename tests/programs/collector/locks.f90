! In each subroutine, one of two OpenMP threads waits for 0.2 s for a lock that the other holds. Prints how long each took,
! and how much of that it was kept from the CPUs.
module locks
  use iso_c_binding
  use omp_lib
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import c_int
      integer(c_int), value :: microseconds
    end subroutine
    real(c_double) function seconds_lost() bind(c)
      import c_double
    end function
  end interface
contains
  subroutine simple()
    integer(omp_lock_kind) :: lock
    call omp_init_lock(lock)
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) call omp_set_lock(lock)
    !$omp barrier
    if (omp_get_thread_num() == 0) then
      call usleep(200000)
    else
      call omp_set_lock(lock)
    end if
    call omp_unset_lock(lock)
    !$omp end parallel
    call omp_destroy_lock(lock)
  end subroutine

  subroutine nested()
    integer(omp_nest_lock_kind) :: lock
    call omp_init_nest_lock(lock)
    !$omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) call omp_set_nest_lock(lock)
    !$omp barrier
    if (omp_get_thread_num() == 0) then
      call usleep(200000)
    else
      call omp_set_nest_lock(lock)
    end if
    if (omp_test_nest_lock(lock) /= 2) error stop "the lock was not set once"
    call omp_unset_nest_lock(lock)
    call omp_unset_nest_lock(lock)
    !$omp end parallel
    call omp_destroy_nest_lock(lock)
  end subroutine
end module

program main
  use locks
  implicit none
  double precision :: start, lost
  lost = seconds_lost()
  start = omp_get_wtime()
  call simple()
  print *, omp_get_wtime() - start, seconds_lost() - lost
  lost = seconds_lost()
  start = omp_get_wtime()
  call nested()
  print *, omp_get_wtime() - start, seconds_lost() - lost
end program
