program decay
  use openacc
  implicit none
  real :: mass(48)
  integer :: i
  mass = 8
  call acc_copyin(mass)
  !$acc parallel loop present(mass) async(1)
  do i = 1, 48
    mass(i) = mass(i) / 2
  end do
  call acc_wait(1)
  if (acc_is_present(mass)) call acc_copyout(mass)
  print *, sum(mass)
end program decay
