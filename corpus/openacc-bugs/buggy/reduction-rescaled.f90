program horner
  implicit none
  integer :: digit(8), weight(8), number, i
  digit = [3, 1, 4, 1, 5, 9, 2, 6]
  weight = [(10**(8 - i), i = 1, 8)]
  number = 0
  !$acc parallel loop reduction(+:number) copyin(digit, weight)
  do i = 1, 8
    number = 10 * number + digit(i) ! doubt: misused-reduction
  end do
  print *, number
end program horner
