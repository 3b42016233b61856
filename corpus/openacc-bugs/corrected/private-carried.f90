program fill_gaps
  implicit none
  integer :: sample(60), smooth(60), last, i
  sample = [(mod(i, 3), i = 1, 60)]
  !$acc parallel loop private(last) copyin(sample) copyout(smooth)
  do i = 1, 60
    last = sample(max(i - 1, 1))
    if (sample(i) > 0) last = sample(i)
    smooth(i) = last
  end do
  print *, sum(smooth)
end program fill_gaps
