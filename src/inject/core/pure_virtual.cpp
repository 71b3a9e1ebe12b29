// Clang's tables of abstract classes name this, which would bring in the C++ library.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __cxa_pure_virtual() { __builtin_trap(); }
