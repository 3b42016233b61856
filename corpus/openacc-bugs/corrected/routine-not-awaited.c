#include <openacc.h>
#include <stdio.h>

int offset;
#pragma acc declare create(offset)

#pragma acc routine seq
static int shifted(int x) { return x + offset; }

static void square(int *v) {
  int copy[64];
#pragma acc declare create(copy)
#pragma acc parallel loop
  for (int i = 0; i < 64; i++)
    copy[i] = shifted(i);
#pragma acc parallel loop no_create(v[0:64])
  for (int i = 0; i < 64; i++)
    v[i] = copy[i] * copy[i];
}

int main(void) {
  int v[64] = {0};
  offset = 3;
  acc_update_device(&offset, sizeof offset);
  acc_create(v, sizeof v);
  square(v);
  acc_copyout_async(v, sizeof v, 2);
  acc_wait_all();
  printf("%d\n", v[63]);
  return 0;
}
