module seawater
  implicit none
  real(8) :: expansion = 0.5d0
  !$acc declare copyin(expansion)
contains
  real(8) function density(t)
    !$acc routine seq
    real(8), intent(in) :: t
    density = 1000 - expansion * t
  end function density
end module seawater

program column
  use seawater
  implicit none
  real(8) :: rho(32)
  integer :: k
  expansion = 0.25d0
  !$acc update device(expansion)
  !$acc parallel loop copyout(rho)
  do k = 1, 32
    rho(k) = density(real(k, 8))
  end do
  print *, sum(rho)
end program column
