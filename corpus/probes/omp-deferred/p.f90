! Correct: `depend` orders the regions, and the array outlives them. gfortran 12 drops those clauses.
module steps
  integer :: token
contains
  subroutine fill(a, n)
    integer :: n, a(n), i
    !$omp target teams distribute parallel do depend(inout: token) nowait
    do i = 1, n
      a(i) = i
    end do
    !$omp target teams distribute parallel do depend(inout: token) nowait
    do i = 1, n
      a(i) = 2 * a(i)
    end do
  end subroutine
end module
program p
  use steps
  integer, save :: a(64)
  call fill(a, 64)
  !$omp taskwait
  print *, sum(a)
end program
