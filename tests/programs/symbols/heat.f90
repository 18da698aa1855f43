! Each kind of procedure that gfortran gives a symbol of its own form.
module heat
contains
  subroutine relax()
    call inner()
  contains
    subroutine inner()
      integer(1), pointer, volatile :: cells(:)
      allocate(cells(777))
    end subroutine
  end subroutine
end module

subroutine plain()
end subroutine

program solver
  use heat
  call relax()
  !$omp parallel num_threads(1)
  call plain()
  !$omp end parallel
end program
