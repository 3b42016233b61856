program p
  integer :: a(8), i
  !$omp target teams distribute parallel do simd map(from: a) nowait
  do i = 1, 8
    a(i) = i
  end do
  !$omp taskwait
  print *, sum(a)
end program
