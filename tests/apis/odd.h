/* An API with every shape of prototype that a generator could get wrong. */
#ifndef ODD_H
#define ODD_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define ODD_API __attribute__((visibility("default")))
#define ODD_DECLARE(type, name) ODD_API type odd_##name

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef enum { ODD_OK, ODD_TOO_LATE = 5 } OddStatus;
enum OddColor { ODD_RED, ODD_GREEN };
typedef struct {
  int x, y;
} OddPoint;
struct OddBox {
  double low[2], high[2];
};
typedef int (*OddVisit)(int);
/* NOLINTEND(modernize-use-using) */

ODD_API int odd_nothing(void);
int odd_old_style();
ODD_DECLARE(int, add)(int a, /* the other; */ int b);
size_t odd_length(char* name);
int odd_ignore(const char* text);
const char* odd_color_name(enum OddColor color);
unsigned long long odd_wide(unsigned char, short, long long);
double odd_scale(float factor, double value, bool negate) __attribute__((warn_unused_result));
long double odd_half(long double value);
OddPoint odd_flip(OddPoint point);
struct OddBox odd_grow(struct OddBox box, double by);
int odd_sum(const int values[3], size_t count, const int more[]);
long odd_many(int a, int b, int c, int d, int e, int f, int g, int h);
OddStatus odd_divide(int a, int b, int* quotient);
int odd_apply(int (*visit)(int), int value);
int odd_twice(OddVisit visit, int value);
int (*odd_picker(int which))(int);
int odd_forward_to_add(int a);
int odd_fail(int code);
long odd_fill(char* buffer, size_t size);
int odd_format(char* buffer, size_t size, const char* format, ...)
    __attribute__((format(printf, 3, 4)));
int odd_vformat(char* buffer, size_t size, const char* format, va_list arguments);
double odd_total(float scale, int count, ...);
int odd_apply_all(OddVisit visit, ...);
struct OddBox odd_box_of(int count, ...);
static inline int odd_inline(void) { return 1; }

#ifdef __cplusplus
}
#endif
#endif
