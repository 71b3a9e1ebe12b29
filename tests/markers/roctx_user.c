#include <stdint.h>
#include <stdio.h>

void roctxMarkA(const char* message);
int roctxRangePushA(const char* message);
int roctxRangePop(void);
uint64_t roctxRangeStartA(const char* message);
void roctxRangeStop(uint64_t id);
int roctxNameOsThread(const char* name);

int main(void) {
  roctxNameOsThread("boss");
  const uint64_t id = roctxRangeStartA("all");
  printf("%d\n", roctxRangePushA("outer"));
  printf("%d\n", roctxRangePushA("inner"));
  roctxMarkA("here");
  for (int i = 0; i < 3; ++i) printf("%d\n", roctxRangePop());
  roctxRangeStop(id);
  return 0;
}
