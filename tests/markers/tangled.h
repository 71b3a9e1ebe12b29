// A library whose one function calls back, so that ranges can begin and end inside its calls.
int enter(void (*body)(int), int depth);
