// The variables that `gputap run` set, kept from before the program could change them.
#pragma once

#include "inject/core/containers.h"

namespace gputap::inject {

// The value, or the whole "NAME=VALUE". Null if it was not set.
const char* launch_variable(const char* name);
const char* launch_entry(const char* name);

// An environment for a child that keeps it traced, whatever the program put in or left out.
// It allocates nothing, as the caller may be a vfork child: `memory` has the size given here.
size_t traced_environment_bytes(char* const* environment);
char* const* traced_environment(char* const* environment, void* memory);

// Appends the shell commands that turn the current environment into that one, if they differ.
// False if memory ran out.
bool append_missing_exports(Array<char>& script);

}  // namespace gputap::inject
