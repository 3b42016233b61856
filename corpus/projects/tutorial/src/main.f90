program soil
  use physics
  implicit none
  integer :: heat(32), total, day, k

  heat = 100
  do day = 1, 3
    heat(1) = heat(1) + 10 * day
    !$acc parallel copy(heat)
    call plough(heat)
    !$acc end parallel
  end do

  total = 0
  !$acc parallel loop reduction(+:total)
  do k = 1, 32
    total = total + heat(k)
  end do
  print *, 'total heat:', total
end program soil
