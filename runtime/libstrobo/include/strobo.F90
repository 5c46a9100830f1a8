! libstrobo for Fortran 2003. The procedures are those of strobo.h; `status` receives their result, and trailing blanks
! are dropped from strings. Compile this file with -DSTROBO_DISABLE for procedures that do nothing and need no library.
module strobo
    implicit none
    public

    integer, parameter :: STROBO_OK = 0
    integer, parameter :: STROBO_ERROR_ARGUMENT = 1
    integer, parameter :: STROBO_ERROR_UNMATCHED_END = 2
    integer, parameter :: STROBO_ERROR_UNKNOWN_REGION = 3
    integer, parameter :: STROBO_ERROR_UNKNOWN_EVENT = 4
    integer, parameter :: STROBO_ERROR_NOT_COUNTED = 5
    integer, parameter :: STROBO_ERROR_PERMISSION = 6
    integer, parameter :: STROBO_ERROR_IN_USE = 7
    integer, parameter :: STROBO_ERROR_LIMIT = 8
    integer, parameter :: STROBO_ERROR_MEMORY = 9
    integer, parameter :: STROBO_ERROR_FILE = 10
    integer, parameter :: STROBO_ERROR_DISABLED = 11

    integer, parameter :: STROBO_SCOPE_THREAD = 0
    integer, parameter :: STROBO_SCOPE_CORE = 1
    integer, parameter :: STROBO_SCOPE_SOCKET = 2
    integer, parameter :: STROBO_SCOPE_SYSTEM = 3

    integer, parameter :: STROBO_FORMAT_TEXT = 0
    integer, parameter :: STROBO_FORMAT_JSON = 1
    integer, parameter :: STROBO_FORMAT_CSV = 2

#ifdef STROBO_DISABLE
#define IF_DISABLED(statement) statement
contains
#else
#define IF_DISABLED(statement)
    interface
#endif

        subroutine strobo_region_begin(name, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in) :: name
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_region_end(name, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in) :: name
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_region_read(name, calls, wall_seconds, cpu_seconds, status)
            use, intrinsic :: iso_c_binding, only: c_int, c_int64_t, c_double
            character(len=*), intent(in) :: name
            integer(c_int64_t), intent(out) :: calls
            real(c_double), intent(out) :: wall_seconds, cpu_seconds
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(calls = -1)
            IF_DISABLED(wall_seconds = -1)
            IF_DISABLED(cpu_seconds = -1)
            IF_DISABLED(if (present(status)) status = STROBO_ERROR_DISABLED)
        end subroutine

        subroutine strobo_region_count(name, event, count, status)
            use, intrinsic :: iso_c_binding, only: c_int, c_int64_t
            character(len=*), intent(in) :: name, event
            integer(c_int64_t), intent(out) :: count
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(count = -1)
            IF_DISABLED(if (present(status)) status = STROBO_ERROR_DISABLED)
        end subroutine

        subroutine strobo_region_reset(name, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in), optional :: name
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_set_events(events, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in) :: events
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_set_scope(scope, status)
            use, intrinsic :: iso_c_binding, only: c_int
            integer(c_int), intent(in) :: scope
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_set_format(format, status)
            use, intrinsic :: iso_c_binding, only: c_int
            integer(c_int), intent(in) :: format
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_print(path, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in), optional :: path
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_append(path, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in), optional :: path
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_pause(status)
            use, intrinsic :: iso_c_binding, only: c_int
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_resume(status)
            use, intrinsic :: iso_c_binding, only: c_int
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        subroutine strobo_note(text, status)
            use, intrinsic :: iso_c_binding, only: c_int
            character(len=*), intent(in) :: text
            integer(c_int), intent(out), optional :: status
            IF_DISABLED(if (present(status)) status = STROBO_OK)
        end subroutine

        function strobo_strerror(code) result(text)
            use, intrinsic :: iso_c_binding, only: c_int
            integer(c_int), intent(in) :: code
            character(len=80) :: text
            IF_DISABLED(text = "strobo is compiled out")
        end function

        function strobo_last_error() result(text)
            character(len=1024) :: text
            IF_DISABLED(text = "")
        end function

#ifndef STROBO_DISABLE
    end interface
#endif
end module
