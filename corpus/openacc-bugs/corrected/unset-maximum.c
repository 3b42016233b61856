#include <stdio.h>

int main(void) {
  double speed[40], fastest = 0;
  for (int i = 0; i < 40; i++)
    speed[i] = 1 + i % 7;
#pragma acc parallel loop reduction(max : fastest)
  for (int i = 0; i < 40; i++)
    fastest = speed[i] > fastest ? speed[i] : fastest;
  printf("%.1f\n", fastest);
  return 0;
}
