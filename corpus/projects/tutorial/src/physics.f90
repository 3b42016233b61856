! What happens in one column of soil.
module physics
  implicit none

contains

  ! Turns the column upside down.
  subroutine plough(column)
    !$acc routine vector
    integer :: column(32), before(32), k

    !$acc loop vector
    do k = 1, 32
      before(k) = column(k)
    end do
    !$acc loop vector
    do k = 1, 32
      column(k) = before(33 - k)
    end do
  end subroutine plough

end module physics
