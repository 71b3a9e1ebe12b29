// Calls the odd API in the way that its argument names, and prints what comes back.
#include <sys/mman.h>

#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string_view>
#include <thread>
#include <vector>

#include "odd.h"

#define TEN(x) x, (x) + 1, (x) + 2, (x) + 3, (x) + 4, (x) + 5, (x) + 6, (x) + 7, (x) + 8, (x) + 9
#define FIFTY(x) TEN(x), TEN((x) + 10), TEN((x) + 20), TEN((x) + 30), TEN((x) + 40)

namespace {

void shapes() {
  char name[] = "a \"name\"";
  char text[64];
  const int values[] = {1, 2, 3};
  int quotient = 0;
  std::printf("%g\n", odd_total(2, 200, FIFTY(0.5), FIFTY(1.5), FIFTY(2.5), FIFTY(3.5)));
  std::printf("%d %d %d\n", odd_nothing(), odd_old_style(), odd_add(2, -5));
  std::printf("%zu %s\n", odd_length(name), odd_color_name(ODD_GREEN));
  std::printf("%llu %g %Lg\n", odd_wide(200, -3, 1LL << 40), odd_scale(1.5, 3, true), odd_half(5));
  std::printf("%d %g\n", odd_flip({1, 2}).x, odd_grow({{0, 1}, {2, 3}}, 0.5).high[1]);
  std::printf("%d %ld\n", odd_sum(values, 2, values), odd_many(1, 2, 3, 4, 5, 6, 7, 8));
  std::printf("%d\n", odd_divide(7, 2, &quotient));
  std::printf("%d %d\n", odd_divide(7, 0, &quotient), quotient);
  std::printf("%d %d %g\n", odd_picker(1)(4), odd_forward_to_add(1), odd_box_of(3, 1).high[0]);
  std::printf("%ld\n", odd_fill(text, 2));
  std::printf("%ld\n", odd_fill(text, sizeof text));
  odd_format(text, sizeof text, "%d %s %.1f %d %d %d %Lg", 1, "two", 3.0, 4, 5, 6, 7.5L);
  std::puts(text);
  errno = 11;
  const int before = odd_fail(42);
  std::printf("%d %d\n", before, errno);
}

// Optimized, these end in tail calls, whose return address lies in the library or in a wrapper.
void callbacks() {
  std::printf("%d\n", odd_apply([](int value) { return odd_add(value, 100); }, 1));
  std::printf("%d\n", odd_twice([](int value) { return odd_add(value, 200); }, 2));
  std::printf("%d\n", odd_apply_all([](int value) { return odd_add(value, 300); }, 3, 0));
}

std::jmp_buf escape;

void escapes() {
  const OddVisit throws = [](int value) -> int { throw value; };
  const OddVisit jumps = [](int value) -> int { std::longjmp(escape, value); };
  int caught = 0;
  for (int i = 1; i <= 100; ++i) {
    try {
      i % 2 == 0 ? odd_twice(throws, i) : odd_apply_all(throws, i, 1, 2, 3, 4, 5, 6, 7, 0);
    } catch (int value) {
      caught += value + i;
    }
  }
  static int jumped = 0;
  if (setjmp(escape) != 0) ++jumped;
  if (jumped < 200) jumped % 2 == 0 ? odd_twice(jumps, 1) : odd_apply_all(jumps, 1, 0);
  std::printf("%d %d %g\n", caught, jumped, odd_total(1, 1, 2.0));
}

void wild_strings() {
  constexpr size_t page = 4096;
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(pages, 'x', page + 1);
  int count = odd_ignore(pages + page - 3);
  mprotect(pages + page, page, PROT_NONE);
  count += odd_ignore(pages + page - 3);
  munmap(pages, 2 * page);
  count += odd_ignore(pages + page - 3);
  count += odd_ignore(reinterpret_cast<char*>(1));
  count += odd_ignore(reinterpret_cast<char*>(-1));
  std::printf("%d\n", count + odd_ignore(nullptr));
}

// Memory that was read once, and that the program then closes.
void closed_pages() {
  struct alignas(4096) Page {
    char text[4096] = "open";
  };
  static Page in_executable;
  Page on_stack;
  const auto on_heap = std::make_unique<Page>();
  for (Page* page : {&in_executable, on_heap.get(), &on_stack}) {
    for (const int access : {PROT_READ, PROT_NONE, PROT_READ | PROT_WRITE}) {
      std::printf("%d ", mprotect(page, sizeof(Page), access));
      std::printf("%d\n", odd_ignore(page->text));
    }
  }
}

void threads() {
  std::vector<double> totals(8);
  {
    std::vector<std::jthread> all;
    all.reserve(totals.size());
    for (double& total : totals) {
      all.emplace_back([&total] {
        for (int i = 0; i < 1000; ++i) total += odd_total(1, 1, 0.5) + odd_add(i, 1);
      });
    }
  }
  for (const double total : totals) std::printf("%g\n", total);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "shapes") shapes();
  if (mode == "callbacks") callbacks();
  if (mode == "escapes") escapes();
  if (mode == "wild_strings") wild_strings();
  if (mode == "closed_pages") closed_pages();
  if (mode == "threads") threads();
}
