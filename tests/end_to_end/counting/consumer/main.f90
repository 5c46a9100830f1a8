program main
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use strobo
    implicit none
    character(len=40) :: padded = "from Fortran"
    integer :: status
    integer(int64) :: calls, faults
    real(real64) :: wall, cpu

    call strobo_set_events("page-faults")
    call strobo_set_scope(STROBO_SCOPE_THREAD)
    call strobo_set_format(STROBO_FORMAT_TEXT)
    call strobo_region_reset()
    call strobo_pause()
    call strobo_resume()
    call strobo_region_begin(padded)
    call strobo_region_end("from Fortran", status)
    if (status /= STROBO_OK) error stop 1
    call strobo_region_read(padded, calls, wall, cpu, status)
    if (status == STROBO_ERROR_DISABLED) stop
    call strobo_region_count(padded, "page-faults ", faults, status)
    if (status /= STROBO_OK .or. calls /= 1 .or. wall <= 0 .or. cpu > wall .or. faults < 0) error stop 2
    call strobo_region_end("nothing", status)
    if (status /= STROBO_ERROR_UNMATCHED_END) error stop 3
    call strobo_note(trim(strobo_strerror(status)) // "|" // strobo_last_error())
    call strobo_append("/dev/null")
    call strobo_print("-")
end program
