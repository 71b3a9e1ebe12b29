#include "odd.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static int calls_at_start;

/* Through a shim, this call comes back to it while it is still opening the library. */
__attribute__((constructor)) static void start(void) { calls_at_start = odd_add(3, 4); }

int odd_nothing(void) { return calls_at_start; }
int odd_old_style() { return 8; }
int odd_add(int a, int b) { return a + b; }
size_t odd_length(char* name) { return strlen(name); }
int odd_ignore(const char* text) { return text != NULL; }
const char* odd_color_name(enum OddColor color) { return color == ODD_RED ? "red" : "green"; }
unsigned long long odd_wide(unsigned char a, short b, long long c) { return a + b + c; }
double odd_scale(float factor, double value, bool negate) {
  return factor * value * (negate ? -1 : 1);
}
long double odd_half(long double value) { return value / 2; }
OddPoint odd_flip(OddPoint point) { return (OddPoint){point.y, point.x}; }
struct OddBox odd_grow(struct OddBox box, double by) {
  box.high[1] += by;
  return box;
}
int odd_sum(const int values[3], size_t count, const int more[]) {
  int sum = values[0] + values[1] + values[2];
  while (count > 0) sum += more[--count];
  return sum;
}
long odd_many(int a, int b, int c, int d, int e, int f, int g, int h) {
  return a + b + c + d + e + f + 10 * g + 100 * h;
}
OddStatus odd_divide(int a, int b, int* quotient) {
  if (b == 0) return ODD_TOO_LATE;
  *quotient = a / b;
  return ODD_OK;
}
int odd_apply(int (*visit)(int), int value) { return visit(value); }
int odd_twice(OddVisit visit, int value) { return visit(visit(value)) + odd_add(0, 0); }
static int negate(int value) { return -value; }
int (*odd_picker(int which))(int) { return which != 0 ? negate : NULL; }
int odd_forward_to_add(int a) { return odd_add(a, 1000); }
int odd_fail(int code) {
  const int before = errno;
  errno = code;
  return -before;
}
long odd_fill(char* buffer, size_t size) { return size < 6 ? 0 : sprintf(buffer, "hello"); }
int odd_format(char* buffer, size_t size, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = odd_vformat(buffer, size, format, arguments);
  va_end(arguments);
  return length;
}
int odd_vformat(char* buffer, size_t size, const char* format, va_list arguments) {
  return vsnprintf(buffer, size, format, arguments);
}
double odd_total(float scale, int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double total = 0;
  while (count-- > 0) total = total / 2 + va_arg(arguments, double);
  va_end(arguments);
  return scale * total;
}
int odd_apply_all(OddVisit visit, ...) {
  va_list arguments;
  va_start(arguments, visit);
  int total = 0;
  for (int value = 0; (value = va_arg(arguments, int)) != 0;) total += visit(value);
  va_end(arguments);
  return total;
}
struct OddBox odd_box_of(int count, ...) { return (struct OddBox){{0, 0}, {count, count}}; }
