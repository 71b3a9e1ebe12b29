// Plants a bug in a program's kernels: in each source, PLANT_NEW takes the place of PLANT_OLD.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "layer.h"

static cl_program create(cl_context context, cl_uint count, const char** strings,
                         const size_t* lengths, cl_int* status) {
  char* source = NULL;
  char* planted = NULL;
  size_t size = 0;
  FILE* out = open_memstream(&source, &size);
  for (cl_uint i = 0; i < count; ++i)
    fwrite(strings[i], 1, lengths != NULL && lengths[i] != 0 ? lengths[i] : strlen(strings[i]),
           out);
  fclose(out);
  const char* old = getenv("PLANT_OLD");
  const char* rest = source;
  out = open_memstream(&planted, &size);
  for (const char* at = NULL; (at = strstr(rest, old)) != NULL; rest = at + strlen(old))
    fprintf(out, "%.*s%s", (int)(at - rest), rest, getenv("PLANT_NEW"));
  fputs(rest, out);
  fclose(out);
  if (rest != source) fputs("planted\n", stderr);
  cl_program program =
      driver->clCreateProgramWithSource(context, 1, (const char**)&planted, NULL, status);
  free(source);
  free(planted);
  return program;
}

static void change(struct _cl_icd_dispatch* dispatch) {
  dispatch->clCreateProgramWithSource = create;
}
