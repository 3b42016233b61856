#include <openacc.h>
#include <stdio.h>
int main(void) {
  int values[8] = {1, 2, 3};
  int *on_device = acc_copyin(values, sizeof values);
#pragma acc data deviceptr(on_device)
#pragma acc parallel loop
  for (int i = 0; i < 8; ++i) on_device[i] *= 2;
  acc_copyout(values, sizeof values);
  printf("%d\n", values[2]);
}
